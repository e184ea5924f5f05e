#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "plugins/transport-tcp/os/ip.hpp"
#include "plugins/transport-tcp/os/socket.hpp"

namespace tessera::tcp {

struct PortRange {
  std::uint16_t first = 0;  // 0 for any port
  std::uint16_t last = 0;
};

// Listens and connects, through Boost.Asio. Connected sockets leave Asio, so that a message costs one system call.
// Failures throw std::system_error.
class Network {
 public:
  struct Connected {
    Socket socket;
    Ip local_ip;
    Ip remote_ip;
  };

  // A connection on its way.
  class Call {
   public:
    struct State;
    explicit Call(std::shared_ptr<State> state) : state_(std::move(state)) {}

    // The socket, once it is connected.
    std::optional<Connected> finish();

   private:
    std::shared_ptr<State> state_;
  };

  Network(Poller& poller, std::string congestion);
  ~Network();

  // Both give the port, and make `token` ready when a caller waits. Processes that differ in `seed` start their search
  // of the range at different ports.
  std::uint16_t listen_at(const Ip& ip, PortRange ports, std::uint64_t seed, void* token);
  std::uint16_t listen_everywhere(bool with_v6, PortRange ports, std::uint64_t seed, void* token);
  std::vector<Handle> listeners() const;
  void stop_listening();
  std::optional<Connected> accept();

  // Makes `token` ready when the call can be finished.
  Call call(const Endpoint& endpoint, void* token);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tessera::tcp
