#pragma once

#include <string>
#include <vector>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

// The addresses at which a process asks to be called.
struct Offer {
  std::vector<Ip> ips;
  bool is_exclusive = false;  // it listens nowhere else
  std::vector<Ip> rails;
};

// `rules` is the setting tcp.interfaces. `node_addresses` are those known to work between the job's nodes; without
// any, all are offered. Throws if a rule is malformed or the rules leave nothing.
Offer choose_offer(const std::vector<std::string>& rules, const std::vector<std::string>& node_addresses);

struct RailChoice {
  std::vector<Ip> ips;                 // one for each interface
  std::vector<std::string> unmatched;  // rules
};

// `rules` is the setting tcp.rails. Throws if a rule is malformed, or there are rules and none matches.
RailChoice choose_rails(const std::vector<std::string>& rules);

}  // namespace tessera::tcp
