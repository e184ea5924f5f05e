#include <tessera/windows.hpp>

#include <winsock2.h>
// It needs the one above.
#include <mstcpip.h>

#include <algorithm>
#include <array>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {
namespace {

// Winsock takes all of a send or none, however long, and holds its copy in memory that cannot be paged out.
constexpr std::size_t kLargestSend = 1 << 20;
constexpr std::size_t kLargestReceive = 1 << 30;
constexpr int kKeepAliveProbes = 10;    // Windows's own number
constexpr int kMostRetransmitTime = 5;  // TCP_MAXRT

SOCKET native(Handle socket) { return static_cast<SOCKET>(socket); }

void set_option(Handle socket, int level, int name, int value) {
  setsockopt(native(socket), level, name, reinterpret_cast<const char*>(&value), sizeof value);
}

IoResult failure() {
  const int error = WSAGetLastError();
  return error == WSAEWOULDBLOCK ? IoResult{} : IoResult{.has_ended = true, .error = error};
}

WSABUF part(std::span<const std::byte> bytes, std::size_t most) {
  return {static_cast<ULONG>(std::min(bytes.size(), most)),
          reinterpret_cast<char*>(const_cast<std::byte*>(bytes.data()))};
}

void keep_from_children(Handle socket) { SetHandleInformation(windows::as_handle(socket), HANDLE_FLAG_INHERIT, 0); }

}  // namespace

IoResult receive(Handle socket, std::span<std::byte> room) {
  const int count = recv(native(socket), reinterpret_cast<char*>(room.data()),
                         static_cast<int>(std::min(room.size(), kLargestReceive)), 0);
  if (count < 0) return failure();
  return {.bytes = static_cast<std::size_t>(count), .has_ended = count == 0};
}

// It goes on until a send is refused, for only after that does Winsock signal that there is room again.
IoResult transmit(Handle socket, std::span<const std::byte> first, std::span<const std::byte> second) {
  IoResult sent;
  while (!first.empty() || !second.empty()) {
    const WSABUF head = part(first, kLargestSend);
    std::array parts{head, part(second, kLargestSend - head.len)};
    DWORD count = 0;
    if (WSASend(native(socket), parts.data(), parts[1].len == 0 ? 1 : 2, &count, 0, nullptr, nullptr) != 0) {
      return sent.bytes > 0 ? sent : failure();
    }
    sent.bytes += count;
    const std::size_t of_first = std::min<std::size_t>(count, first.size());
    first = first.subspan(of_first);
    second = second.subspan(count - of_first);
  }
  return sent;
}

std::unique_ptr<Splicer> Splicer::open() { return nullptr; }

std::optional<std::chrono::microseconds> round_trip(Handle /*socket*/) { return std::nullopt; }

void close_socket(Handle socket) {
  shutdown(native(socket), SD_SEND);
  closesocket(native(socket));
}

void reset_on_close(Handle socket) {
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(native(socket), SOL_SOCKET, SO_LINGER, reinterpret_cast<const char*>(&at_once), sizeof at_once);
}

// Otherwise one user's ranks could listen on the same port, one at all addresses and another at one of them.
void prepare_listener(Handle socket) {
  keep_from_children(socket);
  set_option(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 1);
}

void prepare_connection(Handle socket, const std::string& /*congestion*/) { keep_from_children(socket); }

void end_when_silent(Handle socket, const Silence& silence) {
  const auto in_ms = [](std::chrono::milliseconds time) { return static_cast<ULONG>(time.count()); };
  tcp_keepalive probing{.onoff = 1,
                        .keepalivetime = in_ms(silence.first_probe),
                        .keepaliveinterval = in_ms(silence.limit - silence.first_probe) / kKeepAliveProbes};
  DWORD unused = 0;
  WSAIoctl(native(socket), SIO_KEEPALIVE_VALS, &probing, sizeof probing, nullptr, 0, &unused, nullptr, nullptr);
  set_option(socket, IPPROTO_TCP, kMostRetransmitTime, static_cast<int>(silence.limit.count()));
}

bool loses_input_at_reset() { return true; }

// Access is denied to another user's port, and to the ranges that Hyper-V reserves.
bool is_port_taken(const std::error_code& error) {
  return error.value() == WSAEADDRINUSE || error.value() == WSAEACCES;
}

bool is_refusal(const std::error_code& error) { return error.value() == WSAECONNREFUSED; }

bool may_pass(const std::error_code& error) {
  constexpr std::array kPassing{WSAECONNRESET,    WSAECONNABORTED, WSAENETRESET, WSAENOTCONN,
                                WSAEADDRNOTAVAIL, WSAENOBUFS,      WSAETIMEDOUT, WSAEHOSTUNREACH,
                                WSAEHOSTDOWN,     WSAENETUNREACH,  WSAENETDOWN};
  return std::ranges::count(kPassing, error.value()) > 0;
}

std::chrono::milliseconds time_silent(Handle /*socket*/, int error, const Silence& silence) {
  return error == 0 || error == WSAECONNRESET ? std::chrono::seconds{} : silence.limit;
}

void hold_until_acknowledged(Handle socket, bool holds) { set_option(socket, IPPROTO_TCP, TCP_NODELAY, holds ? 0 : 1); }

void acknowledge_at_once(Handle /*socket*/) {}

bool can_acknowledge_at_once() { return false; }

// Winsock does not tell. It goes on sending after the socket is closed.
std::size_t unacknowledged_bytes(Handle /*socket*/) { return 0; }

bool allow_more_sockets() { return false; }

Handle set_aside(Handle socket) { return socket; }

// This is SOMAXCONN_HINT(65535). Plain SOMAXCONN may mean as few as 200.
int longest_backlog() { return -65535; }

}  // namespace tessera::tcp
