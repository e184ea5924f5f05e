#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/transport-tcp/connect/handshake.hpp"
#include "plugins/transport-tcp/os/ip.hpp"

namespace tessera::tcp {

// What a process publishes as its address: KEY,NODE,ENDPOINT,ENDPOINT... A "+" may go before the KEY.
struct Address {
  Key key{};
  std::string node;                 // for messages; may be empty
  std::vector<Endpoint> endpoints;  // none if it could not listen
  bool allows_coalescing = false;   // the "+"

  static std::optional<Address> parse(std::string_view text);
  // Leaves out the endpoints that do not fit.
  std::string text() const;

  // Where a process with the addresses `own` should call, the most promising first.
  std::vector<Endpoint> candidates(const std::vector<Ip>& own) const;
};

}  // namespace tessera::tcp
