// Whether a link is encrypted. Both ends come to the same answer, and neither gives way to the other.
#pragma once

#include <optional>
#include <vector>

#include "plugins/transport-tcp/connect/address.hpp"

namespace tessera::tcp {

class ProtectionPolicy {
 public:
  // Throws if the two disagree.
  Protection choose(const Address& own, const Address& peer, bool is_foreign);

  bool allows(Encryption setting, Protection asked, const Ip& caller, bool is_foreign);

 private:
  bool is_on_this_node(const Address& peer);
  bool is_own(const Ip& ip);

  std::vector<InterfaceAddress> interfaces_;
  std::optional<std::chrono::steady_clock::time_point> read_at_;
};

}  // namespace tessera::tcp
