#pragma once

#include <cstdint>
#include <optional>

// The socket options that differ between systems. Children inherit neither kind of socket.
namespace tessera::manager {

// Before binding: the port can be taken again at once after a restart, but never by two listeners at a time.
void prepare_listener(std::intptr_t socket);

// Has the system probe the peer each second while the connection is idle. Windows ends the connection after the
// timeout.
void prepare_connection(std::intptr_t socket, int timeout_seconds);

// Of the counts, only their changes mean something.
struct TcpActivity {
  std::uint32_t received = 0;  // any packet from the peer's system
  std::uint32_t attempts = 0;  // to send one, even where there was no route
  bool awaits_answer = false;
};

// Nothing where the system itself ends the connection in time.
std::optional<TcpActivity> tcp_activity(std::intptr_t socket);

}  // namespace tessera::manager
