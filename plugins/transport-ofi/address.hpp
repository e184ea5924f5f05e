#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "plugins/transport-ofi/fabric/fabric.hpp"

namespace tessera::ofi {

struct Address {
  static Address of(const Fabric& fabric);
  static std::optional<Address> parse(std::string_view text);
  std::string text() const;

  std::uint64_t network = 0;  // equal for endpoints that can talk to each other
  std::uint64_t token = 0;    // a message without it is not from a process that was given this address
  std::string name;           // libfabric's, as bytes
};

}  // namespace tessera::ofi
