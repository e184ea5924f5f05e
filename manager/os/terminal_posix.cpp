#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <thread>

#include "manager/os/terminal.hpp"

namespace tessera::manager {
namespace {

constexpr std::chrono::milliseconds kForegroundCheck{200};

int descriptor_of(Stream stream) { return stream == Stream::output ? STDOUT_FILENO : STDERR_FILENO; }

// Whoever shares the descriptor may have made it non-blocking.
bool may_retry(int descriptor, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd watched{descriptor, event, 0};
  ::poll(&watched, 1, -1);
  return true;
}

}  // namespace

void reserve_standard_streams() {
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (::fcntl(descriptor, F_GETFD) < 0) ::open("/dev/null", O_RDWR);
  }
}

std::size_t read_standard_input(std::span<char> buffer) {
  // With this signal blocked, reading the terminal from the background fails, and does not stop the process.
  sigset_t background;
  ::sigemptyset(&background);
  ::sigaddset(&background, SIGTTIN);
  ::pthread_sigmask(SIG_BLOCK, &background, nullptr);
  for (;;) {
    const ssize_t count = ::read(STDIN_FILENO, buffer.data(), buffer.size());
    if (count >= 0) return static_cast<std::size_t>(count);
    if (errno == EIO && ::tcgetpgrp(STDIN_FILENO) > 0) {
      std::this_thread::sleep_for(kForegroundCheck);
    } else if (!may_retry(STDIN_FILENO, POLLIN)) {
      return 0;
    }
  }
}

std::error_code write_standard(Stream stream, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor_of(stream), bytes.data(), bytes.size());
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (!may_retry(descriptor_of(stream), POLLOUT)) {
      return {errno, std::generic_category()};
    }
  }
  return {};
}

bool is_terminal(Stream stream) { return ::isatty(descriptor_of(stream)) != 0; }

bool standard_streams_are_joined() {
  struct stat output {};
  struct stat error {};
  return ::fstat(STDOUT_FILENO, &output) == 0 && ::fstat(STDERR_FILENO, &error) == 0 && output.st_dev == error.st_dev &&
         output.st_ino == error.st_ino;
}

}  // namespace tessera::manager
