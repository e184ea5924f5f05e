#pragma once

#include <string>

namespace tessera::manager {

// "2025-03-01 14:07:59"
std::string local_time_text();

}  // namespace tessera::manager
