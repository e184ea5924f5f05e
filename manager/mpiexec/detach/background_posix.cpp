#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

#include "manager/io/pipes.hpp"
#include "manager/mpiexec/detach/background.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr int kSignalStatusBase = 128;

int descriptor_of(const Handle& handle) { return static_cast<int>(handle.get()); }

// What came through exec lacks the flag that all of our own descriptors have.
void close_inherited_descriptors() {
  const auto close_if_inherited = [](std::int64_t number) {
    const int descriptor = static_cast<int>(number);
    if (descriptor > STDERR_FILENO && ::fcntl(descriptor, F_GETFD) == 0) ::close(descriptor);
  };
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc))
    close_if_inherited(parse_integer(entry.path().filename().string()).value_or(0));
  for (long number = no_proc ? ::sysconf(_SC_OPEN_MAX) : 0; number > 0; --number) close_if_inherited(number);
}

void leave_session(const Handle& input, const Handle& output) {
  ::setsid();
  ::dup2(descriptor_of(input), STDIN_FILENO);
  ::dup2(descriptor_of(output), STDOUT_FILENO);
  ::dup2(descriptor_of(output), STDERR_FILENO);
  close_inherited_descriptors();
  // A log that reaches the limit on a file's size then gives an error, which can be reported.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace

Departure start_second_process(const Handle& input, const Handle& output, const std::string& /*handover*/) {
  PipeEnds ends = duplex_pipe();
  std::signal(SIGCHLD, SIG_DFL);  // if it came ignored, the status would be lost
  const pid_t child = ::fork();
  if (child < 0) throw std::system_error(errno, std::generic_category(), "cannot make a process");
  if (child == 0) {
    leave_session(input, output);
    return {.inheritance = Inheritance{std::move(ends.theirs)}};
  }
  ends.theirs = {};
  if (char released = 0; TEMP_FAILURE_RETRY(::read(descriptor_of(ends.ours), &released, 1)) == 1) return {};
  int status = 0;
  TEMP_FAILURE_RETRY(::waitpid(child, &status, 0));
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : kSignalStatusBase + WTERMSIG(status)};
}

std::optional<Inheritance> inheritance_in(const std::vector<std::string>& /*words*/) { return std::nullopt; }

bool release_first_process(Handle caller) { return ::send(descriptor_of(caller), "", 1, MSG_NOSIGNAL) == 1; }

StandardInput examine_standard_input() {
  struct stat status {};
  ::fstat(STDIN_FILENO, &status);
  if (S_ISFIFO(status.st_mode)) {
    int waiting = 0;
    ::ioctl(STDIN_FILENO, FIONREAD, &waiting);
    return {.own_copy = Handle::duplicate(STDIN_FILENO), .has_bytes_waiting = waiting > 0};
  }
  if (!S_ISREG(status.st_mode)) return {};
  Handle file(::open("/proc/self/fd/0", O_RDONLY | O_CLOEXEC));
  if (!file) return {Handle::duplicate(STDIN_FILENO), true};
  ::lseek(descriptor_of(file), ::lseek(STDIN_FILENO, 0, SEEK_CUR), SEEK_SET);
  return {std::move(file), true};
}

}  // namespace tessera::manager
