#include "mpi/engine/job/manager_channel.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "mpi/base/error.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

bool await(std::intptr_t descriptor, short event, int timeout_ms) {
  pollfd watched{static_cast<int>(descriptor), event, 0};
  return poll(&watched, 1, timeout_ms) > 0;
}

// A launcher may have left the descriptor non-blocking.
void await_retry(std::intptr_t descriptor, short event) {
  if (errno != EINTR && errno != EAGAIN) {
    fail(ErrorClass::other, "lost the process manager: {}", std::generic_category().message(errno));
  }
  await(descriptor, event, -1);
}

}  // namespace

std::unique_ptr<ManagerChannel> ManagerChannel::take() {
  const auto text = environment_variable(kPmiDescriptorVariable);
  if (!text) return nullptr;
  const auto descriptor = static_cast<int>(parse_integer(*text).value_or(-1));
  struct stat facts {};
  if (fstat(descriptor, &facts) != 0 || !S_ISSOCK(facts.st_mode)) {
    fail(ErrorClass::other,
         "PMI_FD={} should name the connection to the process manager, but that is not open.\n  A wrapper between "
         "mpiexec and the program must pass the descriptor on. To run as a job of one rank, unset PMI_FD.",
         *text);
  }
  fcntl(descriptor, F_SETFD, FD_CLOEXEC);
  unsetenv(kPmiDescriptorVariable);
  setenv(kInsideRankVariable, "1", 1);
  return std::make_unique<ManagerChannel>(descriptor);
}

ManagerChannel::~ManagerChannel() { close(static_cast<int>(handle_)); }

void ManagerChannel::write(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t written = send(static_cast<int>(handle_), text.data(), text.size(), MSG_NOSIGNAL);
    if (written < 0) {
      await_retry(handle_, POLLOUT);
    } else {
      text.remove_prefix(static_cast<std::size_t>(written));
    }
  }
}

std::string ManagerChannel::read() const {
  std::array<char, 4096> text;
  for (;;) {
    const ssize_t count = recv(static_cast<int>(handle_), text.data(), text.size(), 0);
    if (count >= 0) return {text.data(), static_cast<std::size_t>(count)};
    await_retry(handle_, POLLIN);
  }
}

bool ManagerChannel::is_readable() const { return await(handle_, POLLIN, 0); }

std::intptr_t ManagerChannel::wait_handle() const { return handle_; }

std::optional<std::int64_t> ManagerChannel::process_id() const {
  ucred maker{};
  socklen_t length = sizeof maker;
  getsockopt(static_cast<int>(handle_), SOL_SOCKET, SO_PEERCRED, &maker, &length);
  return maker.pid > 0 ? std::optional(maker.pid) : std::nullopt;
}

}  // namespace tessera::mpi
