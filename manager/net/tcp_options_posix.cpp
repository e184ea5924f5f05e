#include <fcntl.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>

#include "manager/net/tcp_options.hpp"

namespace tessera::manager {
namespace {

constexpr int kMillisecondsPerSecond = 1000;
// The most that Linux allows. Whether the peer is dead is not for one connection to decide.
constexpr int kMostProbes = 127;
// TCP_RTO_MAX_MS, from Linux 6.15. Without it the pause between probes of a shut window keeps doubling, so the death of
// a peer that had stopped reading is noticed later.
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
  set(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set(socket, IPPROTO_TCP, TCP_KEEPIDLE, 1);
  set(socket, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set(socket, IPPROTO_TCP, TCP_KEEPCNT, kMostProbes);
  // The system gives up after about 12 such pauses, which must outlast the timeout.
  const int pause = std::clamp((timeout_seconds + 7) / 8, 1, kUsualLongestPauseSeconds);
  set(socket, IPPROTO_TCP, kLongestRetransmitPause, pause * kMillisecondsPerSecond);
}

std::optional<TcpActivity> tcp_activity(std::intptr_t socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  if (::getsockopt(static_cast<int>(socket), IPPROTO_TCP, TCP_INFO, &info, &size) != 0) return std::nullopt;
  return TcpActivity{info.tcpi_segs_in, info.tcpi_segs_out + info.tcpi_retransmits + info.tcpi_probes,
                     info.tcpi_unacked != 0 || info.tcpi_probes != 0};
}

}  // namespace tessera::manager
