#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugins/transport-tcp/connect/handshake.hpp"
#include "plugins/transport-tcp/options.hpp"
#include "plugins/transport-tcp/os/ip.hpp"

namespace tessera::tcp {

constexpr std::size_t kMostRails = 8;

// What a process publishes as its address: KEY.FLAGS,NODE,ENDPOINT,ENDPOINT... A "+" goes before each rail's endpoint.
struct Address {
  Key key{};
  std::string node;                 // for messages; may be empty
  std::vector<Endpoint> endpoints;  // none if it could not listen
  std::vector<Endpoint> rails;
  Encryption encryption = Encryption::between_nodes;  // the flag "1" for on, "0" for off
  bool has_fast_aes = false;                          // "a"
  bool allows_coalescing = false;                     // "c"
  bool loses_input_at_reset = false;                  // "r"

  static std::optional<Address> parse(std::string_view text);
  // Leaves out the endpoints that do not fit.
  std::string text() const;
};

// Where to call a peer: for each rail, the most promising endpoint first.
using Candidates = std::vector<std::vector<Endpoint>>;

// The peer numbers the rails alike. Unless both have rails, there is one.
Candidates candidates(const Address& own, const Address& peer);

// Where a peer that was called from `local_ip` can call back, if anywhere.
std::optional<Endpoint> return_endpoint(const Address& own, const Ip& local_ip);

}  // namespace tessera::tcp
