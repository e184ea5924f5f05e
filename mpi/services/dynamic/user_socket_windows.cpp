#include <tessera/windows.hpp>

#include <winsock2.h>

#include "mpi/base/error.hpp"
#include "mpi/services/dynamic/user_socket.hpp"

namespace tessera::mpi {
namespace {

// The standard passes a socket as an int, and Windows keeps its handles small enough for that.
SOCKET native(int socket) { return static_cast<SOCKET>(socket); }

std::optional<std::size_t> checked(int count, int socket) {
  if (count >= 0) return count;
  const int error = WSAGetLastError();
  if (error == WSAEWOULDBLOCK) return std::nullopt;
  fail(ErrorClass::arg, "fd is {}, which is no connected socket: {}", socket, windows::reason(error));
}

}  // namespace

bool is_socket_ready(int socket, SocketUse use) {
  WSAPOLLFD watched{native(socket), static_cast<short>(use == SocketUse::reading ? POLLIN : POLLOUT), 0};
  return WSAPoll(&watched, 1, 0) != 0;
}

// An event for the socket would make it nonblocking, and replace any event that the program has selected.
std::optional<std::intptr_t> handle_to_watch(int /*socket*/, SocketUse /*use*/) { return std::nullopt; }

std::optional<std::size_t> write_to_socket(int socket, std::string_view text) {
  return checked(send(native(socket), text.data(), static_cast<int>(text.size()), 0), socket);
}

std::optional<std::size_t> read_from_socket(int socket, std::span<char> room) {
  return checked(recv(native(socket), room.data(), static_cast<int>(room.size()), 0), socket);
}

}  // namespace tessera::mpi
