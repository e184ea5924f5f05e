#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "manager/io/pipes.hpp"

namespace tessera::manager {
namespace {

void check(int result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
}

// Turns off the terminal's rewriting of output, which would put a carriage return before each newline.
bool pass_bytes_unchanged(int terminal) {
  termios modes{};
  if (::tcgetattr(terminal, &modes) < 0) return false;
  ::cfmakeraw(&modes);
  return ::tcsetattr(terminal, TCSANOW, &modes) == 0;
}

}  // namespace

PipeEnds pipe_from_child() {
  std::array<int, 2> ends{};
  check(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  return {Handle(ends[0]), Handle(ends[1])};
}

PipeEnds pipe_to_child() {
  auto ends = pipe_from_child();
  return {std::move(ends.theirs), std::move(ends.ours)};
}

PipeEnds pipe_between_children() { return pipe_to_child(); }

PipeEnds duplex_pipe() {
  std::array<int, 2> ends{};
  check(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a socket pair");
  return {Handle(ends[0]), Handle(ends[1])};
}

PipeEnds terminal_from_child() {
  constexpr int kFlags = O_RDWR | O_NOCTTY | O_CLOEXEC;
  const int master = ::posix_openpt(kFlags);
  PipeEnds ends{Handle(master), {}};
  if (master < 0 || ::unlockpt(master) < 0) return pipe_from_child();
  const int slave = ::ioctl(master, TIOCGPTPEER, kFlags);
  ends.theirs = Handle(slave);
  if (slave < 0 || !pass_bytes_unchanged(slave)) return pipe_from_child();
  return ends;
}

Handle empty_input() {
  // A pipe without a writer, unlike /dev/null, exists in every container.
  return pipe_to_child().theirs;
}

Handle standard_input_pipe() { return Handle::duplicate(STDIN_FILENO); }

Handle standard_output_pipe() { return Handle::duplicate(STDOUT_FILENO); }

std::size_t allow_handles(std::size_t wanted) {
  rlimit limit{};
  check(::getrlimit(RLIMIT_NOFILE, &limit), "cannot read the limit on open files");
  if (limit.rlim_cur < wanted) {
    limit.rlim_cur = std::min<rlim_t>(wanted, limit.rlim_max);
    check(::setrlimit(RLIMIT_NOFILE, &limit), "cannot raise the limit on open files");
  }
  return limit.rlim_cur;
}

}  // namespace tessera::manager
