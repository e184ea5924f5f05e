#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "plugins/transport-tcp/context.hpp"

namespace tessera::tcp {

// What is known of one peer.
struct Contact {
  tessera_process name = 0;
  void* token = nullptr;   // becomes ready in the poller for the sockets of this peer
  std::string node;        // for messages; may be empty
  std::optional<Key> key;  // unknown while only the peer has called
  Protection protection = Protection::local;
  std::uint64_t own_stream = random_id();
  std::uint64_t peers_stream = 0;  // until they have met

  // "beta (10.0.0.7:5000)"
  std::string describe(const Endpoint& endpoint) const {
    return node.empty() ? endpoint.text() : node + " (" + endpoint.text() + ")";
  }
};

// One whose handshake is done.
struct Connection {
  Socket socket;
  std::size_t rail = 0;
  Cipher outgoing;
  Cipher incoming;
};

// The calls on one rail, in both directions.
struct Serials {
  std::uint32_t made = 0;
  std::uint32_t accepted = 0;
};

// Calls a peer on one rail, again and again, until it is welcomed or has no hope left. Any of several addresses may
// lead to another machine, so it tries them side by side. Deadlines are its owner's business.
class Connector {
 public:
  struct Success {
    Connection connection;
    Endpoint endpoint;
    std::uint32_t serial;
  };

  // How hard to try.
  struct Effort {
    Time longest_pause;
    bool is_refusal_final;  // A firewall may refuse too, for a moment.
  };

  Connector(Context& context, Contact& contact, std::size_t rail, Serials& serials,
            const std::vector<Endpoint>& candidates, Time first_pause);

  std::optional<Success> advance(const Effort& effort);

  bool is_hopeless() const;
  // If so, the peer may already have accepted this call.
  bool has_said_hello() const;
  // Whether the peer's node has had a Hello for a while, and still answers: the peer is stopped, and not lost.
  bool awaits_stopped_peer() const;
  // Each address, and what has happened there.
  std::string failures() const;

 private:
  struct Attempt {
    Endpoint endpoint;
    Time due;  // for the next call; during one, when it began
    Time pause;
    std::optional<Network::Call> call;  // until it is connected
    Socket socket;
    std::optional<KeyExchange> exchange;
    Hello hello;
    Arriving<Welcome> welcome;
    std::string failure = "no answer";
    int hang_ups = 0;
    bool is_hopeless = false;
  };

  const Key& key_of(const Hello& hello) const;
  std::optional<Success> advance(Attempt& attempt);
  void say_hello(Attempt& attempt, Network::Connected connected);
  std::optional<Success> read_welcome(Attempt& attempt);
  void retry(Attempt& attempt, std::string failure);
  void give_up(Attempt& attempt, std::string failure);

  Context& context_;
  Contact& contact_;
  std::size_t rail_;
  Serials& serials_;
  Effort effort_{};
  std::list<Attempt> attempts_;
};

}  // namespace tessera::tcp
