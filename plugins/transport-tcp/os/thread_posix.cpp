#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <tessera/posix_thread.hpp>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

std::thread start_thread(std::function<void()> work) { return posix::start_service_thread("tcp", std::move(work)); }

WaitSet::WaitSet() : waker_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (waker_ < 0) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
}

WaitSet::~WaitSet() { close(static_cast<int>(waker_)); }

void WaitSet::wait(const std::vector<Handle>& listeners, int timeout_ms) {
  std::vector<pollfd> watched{{static_cast<int>(waker_), POLLIN, 0}};
  for (const Handle listener : listeners) watched.push_back({static_cast<int>(listener), POLLIN, 0});
  poll(watched.data(), watched.size(), timeout_ms);
  eventfd_t count = 0;
  if (watched.front().revents != 0) eventfd_read(static_cast<int>(waker_), &count);
}

void WaitSet::wake() { eventfd_write(static_cast<int>(waker_), 1); }

}  // namespace tessera::tcp
