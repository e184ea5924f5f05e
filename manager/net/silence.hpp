#pragma once

#include <cstdint>
#include <optional>

#include "manager/net/tcp_options.hpp"

namespace tessera::manager {

// For how long the machine at the other end of a TCP connection has owed an answer. Its kernel answers for a process
// that is stopped.
//
// TCP_USER_TIMEOUT cannot stand in for this. It also ends a connection whose peer merely does not read.
class SilenceMeter {
 public:
  // The socket has been through prepare_connection, and stays open for as long as this exists.
  explicit SilenceMeter(std::intptr_t socket) : socket_(socket), heard_(tcp_activity(socket)) {}

  // Call it once a second. It counts calls, so time for which this process was stopped does not count.
  int measure();

 private:
  std::intptr_t socket_;
  std::optional<TcpActivity> heard_;  // when a packet was last seen to have come
  int seconds_ = 0;
};

}  // namespace tessera::manager
