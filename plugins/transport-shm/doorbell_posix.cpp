#include <fcntl.h>
#include <linux/membarrier.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "system.hpp"

namespace tessera::shm {
namespace {

// A doorbell is a datagram socket with a name that the kernel chose: a null byte and five more, which are its number.
// Unlike a pipe or an eventfd, it costs a ringer no descriptor for each peer.
constexpr std::size_t kNameBytes = 6;
constexpr socklen_t kAddressBytes = offsetof(sockaddr_un, sun_path) + kNameBytes;

int new_socket() { return socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0); }

bool send_byte(int from, std::uint64_t number) {
  sockaddr_un address{.sun_family = AF_UNIX};
  std::memcpy(address.sun_path, &number, kNameBytes);
  return sendto(from, "", 1, MSG_NOSIGNAL, reinterpret_cast<sockaddr*>(&address), kAddressBytes) == 1;
}

// Empty without /proc. A stream would add to every rank's start.
std::string boot_id() {
  std::array<char, 64> line{};
  const int file = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t count = read(file, line.data(), line.size());
  close(file);
  return {line.data(), count > 0 ? static_cast<std::size_t>(count - 1) : 0};
}

std::string inode_of(const char* path) {
  struct stat facts {};
  return stat(path, &facts) == 0 ? std::to_string(facts.st_ino) : "";
}

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

// Doorbells belong to a network namespace.
std::string node_identity() { return boot_id() + '.' + inode_of("/proc/self/ns/net"); }

Doorbell::Doorbell() : handle_(new_socket()) {
  const auto descriptor = static_cast<int>(handle_);
  sockaddr_un address{.sun_family = AF_UNIX};
  socklen_t length = sizeof address;
  if (descriptor < 0 || bind(descriptor, reinterpret_cast<sockaddr*>(&address), sizeof address.sun_family) != 0 ||
      getsockname(descriptor, reinterpret_cast<sockaddr*>(&address), &length) != 0) {
    const int error = errno;
    close(descriptor);
    throw std::system_error(error, std::generic_category(), "cannot make a Unix socket");
  }
  std::memcpy(&number_, address.sun_path, kNameBytes);
}

Doorbell::~Doorbell() { close(static_cast<int>(handle_)); }

// EAGAIN means either that the other's queue is full, which wakes it just as well, or that too many of our own
// datagrams lie unread at others. A fresh socket has none.
bool Doorbell::ring(std::uint64_t other_number) const {
  if (send_byte(static_cast<int>(handle_), other_number)) return true;
  if (errno != EAGAIN) return errno != ECONNREFUSED;
  const int spare = new_socket();
  send_byte(spare, other_number);
  close(spare);
  return true;
}

void Doorbell::clear() const {
  char byte = 0;
  while (recv(static_cast<int>(handle_), &byte, 1, 0) >= 0) {
  }
}

bool enable_heavy_fence() { return !is_memory_checked() && membarrier(MEMBARRIER_CMD_REGISTER_GLOBAL_EXPEDITED); }

void heavy_fence() { membarrier(MEMBARRIER_CMD_GLOBAL_EXPEDITED); }

}  // namespace tessera::shm
