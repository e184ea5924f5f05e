#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

#include "manager/net/tcp_options.hpp"

namespace tessera::manager {
namespace {

constexpr int kMillisecondsPerSecond = 1000;
// The kernel gives up on the peer well after LivenessCheck does.
constexpr int kMostProbes = 30;
// TCP_RTO_MAX_MS, from Linux 6.15. Without it the pause between retransmissions keeps doubling, so both the end of an
// outage and a dead peer are noticed later.
constexpr int kLongestRetransmitPause = 44;
constexpr int kUsualLongestPauseSeconds = 120;

void set(std::intptr_t socket, int level, int option, int value) {
  ::setsockopt(static_cast<int>(socket), level, option, &value, sizeof value);
}

}  // namespace

void prepare_listener(std::intptr_t socket) {
  ::fcntl(static_cast<int>(socket), F_SETFD, FD_CLOEXEC);
  set(socket, SOL_SOCKET, SO_REUSEADDR, 1);
}

void prepare_connection(std::intptr_t socket, int timeout_seconds) {
  ::fcntl(static_cast<int>(socket), F_SETFD, FD_CLOEXEC);
  const int interval = probe_interval(timeout_seconds);
  set(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set(socket, IPPROTO_TCP, TCP_KEEPIDLE, interval);
  set(socket, IPPROTO_TCP, TCP_KEEPINTVL, interval);
  set(socket, IPPROTO_TCP, TCP_KEEPCNT, kMostProbes);
  // The system gives up after about 12 such pauses, which must outlast the timeout.
  const int pause = std::clamp((timeout_seconds + 7) / 8, 1, kUsualLongestPauseSeconds);
  set(socket, IPPROTO_TCP, kLongestRetransmitPause, pause * kMillisecondsPerSecond);
}

std::optional<TcpActivity> tcp_activity(std::intptr_t socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  if (::getsockopt(static_cast<int>(socket), IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return std::nullopt;
  return TcpActivity{info.tcpi_segs_in, info.tcpi_segs_out + info.tcpi_retransmits + info.tcpi_probes};
}

}  // namespace tessera::manager
