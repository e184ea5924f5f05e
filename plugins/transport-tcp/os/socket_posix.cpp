#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <string_view>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {
namespace {

int descriptor(Handle socket) { return static_cast<int>(socket); }

void set_option(Handle socket, int level, int name, int value) {
  setsockopt(descriptor(socket), level, name, &value, sizeof value);
}

IoResult outcome(ssize_t result) {
  if (result > 0) return {.bytes = static_cast<std::size_t>(result)};
  if (result == 0) return {.has_ended = true};
  if (errno == EAGAIN || errno == EINTR) return {};
  return {.has_ended = true, .error = errno};
}

bool set_congestion(Handle socket, std::string_view name) {
  return setsockopt(descriptor(socket), IPPROTO_TCP, TCP_CONGESTION, name.data(),
                    static_cast<socklen_t>(name.size())) == 0;
}

// BBR spreads each burst out over time, which suits long paths and delays every large message in a cluster.
void choose_congestion(Handle socket, const std::string& wanted) {
  if (wanted == "system") return;
  if (wanted != "auto") {
    if (set_congestion(socket, wanted)) return;
    throw std::system_error(errno, std::generic_category(), "cannot use \"" + wanted + "\" as tcp.congestion");
  }
  std::array<char, 32> name{};
  socklen_t length = name.size() - 1;
  getsockopt(descriptor(socket), IPPROTO_TCP, TCP_CONGESTION, name.data(), &length);
  if (std::string_view(name.data()).starts_with("bbr") && !set_congestion(socket, "cubic")) {
    set_congestion(socket, "reno");
  }
}

bool raise_file_limit(rlim_t more) {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur >= limit.rlim_max) return false;
  limit.rlim_cur += std::min(more, limit.rlim_max - limit.rlim_cur);
  return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

}  // namespace

IoResult receive(Handle socket, std::span<std::byte> room) {
  return outcome(recv(descriptor(socket), room.data(), room.size(), MSG_DONTWAIT));
}

IoResult transmit(Handle socket, std::span<const std::byte> first, std::span<const std::byte> second) {
  constexpr int kFlags = MSG_DONTWAIT | MSG_NOSIGNAL;
  if (second.empty()) return outcome(send(descriptor(socket), first.data(), first.size(), kFlags));
  std::array<iovec, 2> parts{
      {{const_cast<std::byte*>(first.data()), first.size()}, {const_cast<std::byte*>(second.data()), second.size()}}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  return outcome(sendmsg(descriptor(socket), &message, kFlags));
}

void close_socket(Handle socket) {
  shutdown(descriptor(socket), SHUT_WR);
  close(descriptor(socket));
}

void reset_on_close(Handle socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(descriptor(socket), SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
}

void prepare_listener(Handle socket) {
  fcntl(descriptor(socket), F_SETFD, FD_CLOEXEC);
  set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
}

void prepare_connection(Handle socket, const std::string& congestion) {
  fcntl(descriptor(socket), F_SETFD, FD_CLOEXEC);
  raise_file_limit(1);  // so that the program can still open as many files as before
  choose_congestion(socket, congestion);
}

// TCP_USER_TIMEOUT also takes the place of the count of probes.
void end_when_silent(Handle socket, const Silence& silence) {
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE, 1);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, static_cast<int>(silence.first_probe.count()));
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, 1);
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, static_cast<int>(std::chrono::milliseconds(silence.limit).count()));
}

bool loses_input_at_reset() { return false; }

bool is_port_taken(const std::error_code& error) { return error.value() == EADDRINUSE; }

bool is_refusal(const std::error_code& error) { return error.value() == ECONNREFUSED; }

bool may_pass(const std::error_code& error) {
  constexpr std::array kPassing{ECONNRESET, ECONNABORTED, EPIPE,     ENOTCONN,    EADDRNOTAVAIL, ENOBUFS,
                                ETIMEDOUT,  EHOSTUNREACH, EHOSTDOWN, ENETUNREACH, ENETDOWN};
  return std::ranges::count(kPassing, error.value()) > 0;
}

std::chrono::milliseconds time_silent(Handle socket, int /*error*/, const Silence& /*silence*/) {
  tcp_info info{};
  socklen_t length = sizeof info;
  getsockopt(descriptor(socket), IPPROTO_TCP, TCP_INFO, &info, &length);
  return std::chrono::milliseconds(std::min(info.tcpi_last_ack_recv, info.tcpi_last_data_recv));
}

void hold_until_acknowledged(Handle socket, bool holds) { set_option(socket, IPPROTO_TCP, TCP_NODELAY, holds ? 0 : 1); }

// Left on, it would also acknowledge each later read.
void acknowledge_at_once(Handle socket) {
  set_option(socket, IPPROTO_TCP, TCP_QUICKACK, 1);
  set_option(socket, IPPROTO_TCP, TCP_QUICKACK, 0);
}

bool can_acknowledge_at_once() { return true; }

std::size_t unacknowledged_bytes(Handle socket) {
  int bytes = 0;
  return ioctl(descriptor(socket), SIOCOUTQ, &bytes) == 0 ? static_cast<std::size_t>(bytes) : 0;
}

bool allow_more_sockets() { return raise_file_limit(RLIM_INFINITY); }

// A program that uses select needs the numbers below FD_SETSIZE. A small job's few sockets stay where they are, since
// the first number that high makes the system enlarge its table, which takes milliseconds.
Handle set_aside(Handle socket) {
  constexpr Handle kFewSockets = 32;
  if (socket < kFewSockets || socket >= FD_SETSIZE) return socket;
  const int moved = fcntl(descriptor(socket), F_DUPFD_CLOEXEC, FD_SETSIZE);
  if (moved < 0) return socket;
  close(descriptor(socket));
  return moved;
}

// The system cuts it down to net.core.somaxconn.
int longest_backlog() { return INT_MAX; }

}  // namespace tessera::tcp
