// The connected socket that a program passes to MPI_Comm_join, blocking or not. Failures throw Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tessera::mpi {

enum class SocketUse { reading, writing };

// Whether that would return at once.
bool is_socket_ready(int socket, SocketUse use);
// What would end a sleep when that becomes so, if there is such a handle.
std::optional<std::intptr_t> handle_to_watch(int socket, SocketUse use);
// These give the number of bytes, or nothing if they are to be tried again. At the end, 0 are read.
std::optional<std::size_t> write_to_socket(int socket, std::string_view text);
std::optional<std::size_t> read_from_socket(int socket, std::span<char> room);

}  // namespace tessera::mpi
