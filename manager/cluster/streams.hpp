#pragma once

#include <memory>
#include <string>
#include <vector>

#include "manager/cluster/channel.hpp"

namespace tessera::manager {

// This process's resumable streams, which their peers find again by calling one port.
class Streams {
 public:
  // For a process that listens on options.port anyway, and passes calls on to `resume`.
  static Streams at_service_port(EventLoop& loop, TcpOptions options) { return {loop, options, true}; }
  // Listens on any free port, from the first stream on.
  static Streams at_own_port(EventLoop& loop, TcpOptions options) { return {loop, options, false}; }

  Streams(Streams&&) noexcept;
  ~Streams();

  // One end opens and the other accepts, on an encrypted channel whose deadline runs. `address` is the peer's, or empty
  // for pipes. `others` are more addresses that it is known by.
  Task<std::unique_ptr<ByteStream>> open(std::shared_ptr<Channel> channel, std::string address,
                                         std::vector<std::string> others);
  Task<std::unique_ptr<ByteStream>> accept(std::shared_ptr<Channel> channel, std::string address);

  // For a caller whose first message is Resume. The channel needs a deadline.
  Task<> resume(std::shared_ptr<Channel> channel, std::string address);

 private:
  struct State;

  Streams(EventLoop& loop, TcpOptions options, bool is_service);

  std::shared_ptr<State> state_;
};

}  // namespace tessera::manager
