#pragma once

#include <list>
#include <optional>
#include <string>
#include <vector>

#include "plugins/transport-tcp/context.hpp"

namespace tessera::tcp {

// Makes the connection to one peer. With a single candidate address, it is done when the peer's node has the Hello.
// Among several, any may lead to another machine, so it tries them side by side until one answers with a genuine
// Welcome.
//
// The deadline covers the system's connection only. A rank may take as long as it likes to answer.
class Connector {
 public:
  struct Connection {
    Socket socket;
    Endpoint endpoint;
    Hello hello;
    Arriving<Welcome> welcome;  // genuine if it is whole
  };

  // `token` becomes ready when there is something to advance, apart from the passing of time.
  Connector(Context& context, tessera_process callee, const Key& key, std::string node,
            std::vector<Endpoint> candidates, void* token);

  // Throws, naming each address and what happened there, when all have failed.
  std::optional<Connection> advance();
  // If so, the peer may already have taken up this call.
  bool has_said_hello() const;
  // For a process that closes now, so that such a peer does not take the end of the connection for a failure.
  void say_goodbye() const;

 private:
  struct Attempt {
    Connection connection;
    Clock::time_point started;
    std::optional<Network::Call> call;  // until it is connected
    int retries = 0;
  };

  void start_next();
  bool is_next_due() const;
  bool advance(Attempt& attempt);
  void say_hello(Attempt& attempt);
  bool read_answer(Attempt& attempt);
  static void retry(Attempt& attempt);
  void note_failure(const Endpoint& endpoint, const std::string& what);

  Context& context_;
  tessera_process callee_;
  Key key_;
  std::string node_;
  std::vector<Endpoint> candidates_;
  void* token_;
  std::size_t started_ = 0;
  std::list<Attempt> attempts_;
  std::string failures_;
};

// "beta (10.0.0.7:5000)"
std::string describe(const std::string& node, const Endpoint& endpoint);

}  // namespace tessera::tcp
