#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "manager/io/event_loop.hpp"
#include "manager/net/tcp_options.hpp"

namespace tessera::manager {

// Notices that the machine at the other end of a TCP connection has gone: nothing has come from it for the timeout,
// and a packet sent after that has not been answered either. Its kernel answers for a process that is stopped.
//
// TCP_USER_TIMEOUT cannot stand in for this. It also ends a connection whose peer merely does not read, and one whose
// outage is over but whose next retransmission is not due yet.
class LivenessCheck {
 public:
  // The socket has been through prepare_connection, and stays open for as long as this exists.
  LivenessCheck(EventLoop& loop, std::intptr_t socket, int timeout_seconds, std::function<void()> gone);

 private:
  void check();

  std::intptr_t socket_;
  int allowed_silence_;  // in checks, which are a second apart
  std::function<void()> gone_;
  std::optional<TcpActivity> last_;
  int silence_ = 0;
  bool awaits_last_answer_ = false;
  Timer timer_;
};

}  // namespace tessera::manager
