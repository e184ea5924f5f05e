#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "plugins/transport-tcp/connect/interfaces.hpp"
#include "plugins/transport-tcp/context.hpp"

namespace tessera::tcp {

// One whose Hello has proved a key.
struct Caller {
  Network::Connected connected;
  Hello hello;
  Key key;

  // Sends a Welcome that does not accept the call.
  void turn_away(Welcome::Verdict verdict) const;
};

// Accepts connections, and admits those whose Hello is genuine. Its token in the poller is its own address.
class Listener {
 public:
  // Gives the key in a process's address, if that is known.
  using PeerKeys = std::function<std::optional<Key>(tessera_process)>;

  Listener(Context& context, PeerKeys peer_keys);

  // Fills in the address's endpoints and rails. `ports` is the setting tcp.ports. Throws if it cannot listen.
  void listen(const Offer& offer, const std::string& ports, Address& address);
  // The callers since the last call.
  std::vector<Caller> admit();
  bool awaits_hellos() const { return !silent_.empty(); }

 private:
  struct Unproven {
    Network::Connected connected;
    Arriving<Hello> hello;
  };

  void listen_in(const Offer& offer, PortRange ports, Address& address);
  void accept_some();
  void examine(Unproven caller);
  bool is_first_use(const Hello& hello);

  Context& context_;
  PeerKeys peer_keys_;
  std::size_t most_silent_;
  std::deque<Unproven> silent_;  // the oldest first
  std::vector<Caller> admitted_;
  std::vector<std::uint64_t> used_nonces_;  // sorted
};

}  // namespace tessera::tcp
