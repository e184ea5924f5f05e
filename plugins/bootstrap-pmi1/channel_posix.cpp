#include "channel.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "descriptor.hpp"
#include "protocol/inside_rank.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"

namespace tessera::bootstrap_pmi1 {
namespace {

bool await(std::intptr_t descriptor, short event, int timeout_ms) {
  pollfd watched{static_cast<int>(descriptor), event, 0};
  return poll(&watched, 1, timeout_ms) > 0;
}

// A launcher may have left the descriptor non-blocking.
void await_retry(std::intptr_t descriptor, short event) {
  if (errno != EINTR && errno != EAGAIN) {
    fail("lost the process manager: {}", std::generic_category().message(errno));
  }
  await(descriptor, event, -1);
}

}  // namespace

std::unique_ptr<Channel> Channel::take() {
  const auto text = environment_variable(kPmiDescriptorVariable);
  if (!text) return nullptr;
  const int descriptor = claim_descriptor(*text);
  unsetenv(kPmiDescriptorVariable);
  setenv(kInsideRankVariable, inside_rank_mark().c_str(), 1);
  return descriptor >= 0 ? std::make_unique<Channel>(descriptor) : nullptr;
}

Channel::~Channel() { close(static_cast<int>(handle_)); }

void Channel::write(std::string_view text) const {
  while (!text.empty()) {
    const ssize_t written = send(static_cast<int>(handle_), text.data(), text.size(), MSG_NOSIGNAL);
    if (written < 0) {
      await_retry(handle_, POLLOUT);
    } else {
      text.remove_prefix(static_cast<std::size_t>(written));
    }
  }
}

std::string Channel::read() const {
  std::array<char, 4096> text;
  for (;;) {
    const ssize_t count = recv(static_cast<int>(handle_), text.data(), text.size(), 0);
    if (count >= 0) return {text.data(), static_cast<std::size_t>(count)};
    await_retry(handle_, POLLIN);
  }
}

bool Channel::is_readable() const { return await(handle_, POLLIN, 0); }

std::intptr_t Channel::wait_handle() const { return handle_; }

std::optional<std::int64_t> Channel::process_id() const {
  ucred maker{};
  socklen_t length = sizeof maker;
  getsockopt(static_cast<int>(handle_), SOL_SOCKET, SO_PEERCRED, &maker, &length);
  return maker.pid > 0 ? std::optional(maker.pid) : std::nullopt;
}

}  // namespace tessera::bootstrap_pmi1
