#pragma once

#include <string>

namespace tessera {

// This machine's own name. It involves no lookup.
std::string host_name();

}  // namespace tessera
