#include "support/os/sleeper.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <vector>

namespace tessera {

Sleeper::Sleeper() : wake_handle_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (wake_handle_ < 0) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
}

Sleeper::~Sleeper() { close(static_cast<int>(wake_handle_)); }

void Sleeper::sleep(std::span<const std::intptr_t> handles, std::int64_t timeout_us) const {
  std::vector<pollfd> watched{{static_cast<int>(wake_handle_), POLLIN, 0}};
  for (const std::intptr_t handle : handles) watched.push_back({static_cast<int>(handle), POLLIN, 0});
  const timespec timeout{timeout_us / 1'000'000, timeout_us % 1'000'000 * 1000};
  ppoll(watched.data(), watched.size(), timeout_us < 0 ? nullptr : &timeout, nullptr);
  eventfd_t wakes = 0;
  if (watched.front().revents != 0) eventfd_read(watched.front().fd, &wakes);
}

void Sleeper::wake() const { eventfd_write(static_cast<int>(wake_handle_), 1); }

}  // namespace tessera
