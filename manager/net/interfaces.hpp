#pragma once

#include <string>
#include <vector>

namespace tessera::manager {

// Those of this machine's addresses that another machine might reach: neither loopback nor IPv6's link-local ones.
std::vector<std::string> interface_addresses();

}  // namespace tessera::manager
