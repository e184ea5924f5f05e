#include <tessera/windows.hpp>

#include <winsock2.h>
// It needs the one above.
#include <mstcpip.h>

#include "manager/net/tcp_options.hpp"

namespace tessera::manager {
namespace {

constexpr int kKeepAliveProbes = 10;    // Windows's own number
constexpr int kMostRetransmitTime = 5;  // TCP_MAXRT

void set(std::intptr_t socket, int level, int option, int value) {
  setsockopt(static_cast<SOCKET>(socket), level, option, reinterpret_cast<const char*>(&value), sizeof value);
}

}  // namespace

// Windows does both by itself. Its SO_REUSEADDR would let two listeners share the port.
void prepare_listener(std::intptr_t socket) {
  SetHandleInformation(windows::as_handle(socket), HANDLE_FLAG_INHERIT, 0);
}

void prepare_connection(std::intptr_t socket, int timeout_seconds) {
  SetHandleInformation(windows::as_handle(socket), HANDLE_FLAG_INHERIT, 0);
  if (timeout_seconds <= 0) return;
  constexpr ULONG kSecond = 1000;
  tcp_keepalive probing{.onoff = 1,
                        .keepalivetime = kSecond,
                        .keepaliveinterval = static_cast<ULONG>(timeout_seconds) * kSecond / kKeepAliveProbes};
  DWORD unused = 0;
  WSAIoctl(static_cast<SOCKET>(socket), SIO_KEEPALIVE_VALS, &probing, sizeof probing, nullptr, 0, &unused, nullptr,
           nullptr);
  set(socket, IPPROTO_TCP, kMostRetransmitTime, timeout_seconds);
}

std::optional<TcpActivity> tcp_activity(std::intptr_t /*socket*/) { return std::nullopt; }

}  // namespace tessera::manager
