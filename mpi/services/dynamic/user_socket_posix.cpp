#include "mpi/services/dynamic/user_socket.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

#include "mpi/base/error.hpp"

namespace tessera::mpi {
namespace {

std::optional<std::size_t> checked(ssize_t count, int socket) {
  if (count >= 0) return count;
  if (errno == EINTR || errno == EAGAIN) return std::nullopt;
  fail(ErrorClass::arg, "fd is {}, which is no connected socket: {}", socket, std::generic_category().message(errno));
}

}  // namespace

bool is_socket_ready(int socket, SocketUse use) {
  pollfd watched{socket, static_cast<short>(use == SocketUse::reading ? POLLIN : POLLOUT), 0};
  return poll(&watched, 1, 0) > 0;
}

// A sleep watches handles only for reading. A write of so few bytes hardly ever waits.
std::optional<std::intptr_t> handle_to_watch(int socket, SocketUse use) {
  return use == SocketUse::reading ? std::optional<std::intptr_t>(socket) : std::nullopt;
}

std::optional<std::size_t> write_to_socket(int socket, std::string_view text) {
  return checked(send(socket, text.data(), text.size(), MSG_NOSIGNAL), socket);
}

std::optional<std::size_t> read_from_socket(int socket, std::span<char> room) {
  return checked(recv(socket, room.data(), room.size(), 0), socket);
}

}  // namespace tessera::mpi
