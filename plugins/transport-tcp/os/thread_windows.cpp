#include <tessera/windows.hpp>

#include <winsock2.h>

#include <tessera/windows_thread.hpp>

#include "plugins/transport-tcp/os/system.hpp"
#include "support/os/short_sleep.hpp"

namespace tessera::tcp {
namespace {

constexpr int kClockTickMs = 16;

}  // namespace

std::thread start_thread(std::function<void()> work) { return windows::start_service_thread(std::move(work)); }

// A socket can signal only one event, which is the rank's. So this waits in select, and is woken by a datagram that
// a socket sends to itself.
WaitSet::WaitSet()
    : waker_(static_cast<Handle>(WSASocketW(AF_INET, SOCK_DGRAM, 0, nullptr, 0, WSA_FLAG_NO_HANDLE_INHERIT))) {
  const auto waker = static_cast<SOCKET>(waker_);
  sockaddr_in place{.sin_family = AF_INET};
  place.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* const address = reinterpret_cast<sockaddr*>(&place);
  int length = sizeof place;
  u_long is_nonblocking = 1;
  if (bind(waker, address, length) != 0 || getsockname(waker, address, &length) != 0 ||
      connect(waker, address, length) != 0 || ioctlsocket(waker, FIONBIO, &is_nonblocking) != 0) {
    const int error = WSAGetLastError();
    closesocket(waker);
    throw std::system_error(error, std::system_category(), "cannot make a socket on loopback");
  }
}

WaitSet::~WaitSet() { closesocket(static_cast<SOCKET>(waker_)); }

void WaitSet::wait(const std::vector<Handle>& listeners, int timeout_ms) {
  const auto await_any = [&](int most_ms) {
    fd_set readable;
    FD_ZERO(&readable);
    FD_SET(static_cast<SOCKET>(waker_), &readable);
    for (const Handle listener : listeners) FD_SET(static_cast<SOCKET>(listener), &readable);
    timeval timeout{most_ms / 1000, most_ms % 1000 * 1000};
    return select(0, &readable, nullptr, nullptr, most_ms < 0 ? nullptr : &timeout) != 0;
  };
  if (timeout_ms < 0 || timeout_ms >= kClockTickMs) {
    await_any(timeout_ms);
  } else {
    // The timeout of select would last until the clock's next tick.
    for (int left = timeout_ms; !await_any(0) && left > 0; --left) short_sleep(std::chrono::milliseconds(1));
  }
  char byte = 0;
  while (recv(static_cast<SOCKET>(waker_), &byte, 1, 0) > 0) {
  }
}

void WaitSet::wake() { send(static_cast<SOCKET>(waker_), "", 1, 0); }

}  // namespace tessera::tcp
