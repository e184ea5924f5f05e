#pragma once

#include <optional>
#include <string>

#include "manager/net/local_endpoint.hpp"

namespace tessera::mpictl {

// Such as "Linux 6.1.0 x86_64".
std::string system_version();

// What is wrong with who may use or take over the endpoint that this leads to. It follows the endpoint's name.
std::optional<std::string> endpoint_weakness(const manager::LocalConnection& connection);

}  // namespace tessera::mpictl
