#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <tessera/launcher.hpp>
#include <vector>

#include "account.hpp"
#include "spawn.hpp"

namespace tessera::launcher_posix {
namespace {

constexpr int kStandardHandles = 3;
constexpr int kNicenessPerPriority = -10;
// close_range(2), which glibc declares only from 2.34. The number is the same on x86-64 and ARM64.
constexpr long kCloseRange = 436;
constexpr unsigned kCloseRangeOnExec = 1U << 2;

// The child borrows its parent's memory until it execs, which spares copying the page tables. So all that it needs is
// made beforehand, and it makes nothing but system calls.
struct ExecArguments {
  const tessera_spawn_request& request;
  pid_t parent = ::getpid();
  std::vector<cpu_set_t> cpus;
  const char* failed_step = nullptr;  // empty for the exec itself
  int error = 0;

  void check(bool succeeded, const char* step) {
    if (succeeded) return;
    error = errno;
    failed_step = step;
    ::_exit(1);
  }
};

std::vector<cpu_set_t> cpu_mask(std::span<const std::uint32_t> cpus) {
  std::vector<cpu_set_t> mask;
  for (const std::uint32_t cpu : cpus) {
    if (cpu / CPU_SETSIZE >= mask.size()) mask.resize(cpu / CPU_SETSIZE + 1);
    CPU_SET(cpu % CPU_SETSIZE, &mask[cpu / CPU_SETSIZE]);
  }
  return mask;
}

// Ranks stay in one session: the scheduler groups by session, and a yield gives way only within a group.
void leave_parents_group(ExecArguments& exec) {
  if ((exec.request.flags & TESSERA_SPAWN_DETACHED) != 0) return exec.check(::setsid() >= 0, "cannot start a session");
  if ((exec.request.flags & TESSERA_SPAWN_INTERACTIVE) == 0) ::setpgid(0, 0);
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  exec.check(::getppid() == exec.parent, "the parent has gone");
}

void close_others_on_exec() {
  if (::syscall(kCloseRange, kStandardHandles, ~0U, kCloseRangeOnExec) == 0) return;
  // Linux before 5.11.
  const long limit = ::sysconf(_SC_OPEN_MAX);
  for (int descriptor = kStandardHandles; descriptor < limit; ++descriptor) ::fcntl(descriptor, F_SETFD, FD_CLOEXEC);
}

void arrange_descriptors(ExecArguments& exec) {
  constexpr const char* kStep = "cannot pass on a descriptor";
  const tessera_spawn_request& request = exec.request;
  std::array<int, kStandardHandles> sources{};
  for (int target = 0; target < kStandardHandles; ++target) {
    int& source = sources[target] = static_cast<int>(request.standard[target]);
    // One of the first three could be overwritten before its turn.
    if (source >= 0 && source < kStandardHandles) {
      source = ::fcntl(source, F_DUPFD_CLOEXEC, kStandardHandles);
      exec.check(source >= 0, kStep);
    }
  }
  for (int target = 0; target < kStandardHandles; ++target) {
    if (sources[target] >= 0) exec.check(::dup2(sources[target], target) >= 0, kStep);
  }
  if ((request.flags & TESSERA_SPAWN_ISOLATED) != 0) close_others_on_exec();
  if (request.shared >= 0) exec.check(::fcntl(static_cast<int>(request.shared), F_SETFD, 0) == 0, kStep);
}

void reset_signals(bool interactive) {
  struct sigaction action {};
  for (int number = 1; number < NSIG; ++number) {
    action.sa_handler = interactive && number == SIGINT ? SIG_IGN : SIG_DFL;
    ::sigaction(number, &action, nullptr);
  }
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
}

void become_program(ExecArguments& exec) {
  const tessera_spawn_request& request = exec.request;
  const auto* account = reinterpret_cast<const Account*>(request.account);
  char* const* environment = account != nullptr ? account->environment() : environ;
  if (account != nullptr) exec.check(account->enter(), "cannot become that user");
  leave_parents_group(exec);
  arrange_descriptors(exec);
  if (request.folder != nullptr) exec.check(::chdir(request.folder) == 0, "cannot enter the working folder");
  if (!exec.cpus.empty()) {
    exec.check(::sched_setaffinity(0, exec.cpus.size() * sizeof(cpu_set_t), exec.cpus.data()) == 0,
               "cannot bind it to its cores");
  }
  if (request.priority != 0) {
    exec.check(::setpriority(PRIO_PROCESS, 0, request.priority * kNicenessPerPriority) == 0, "cannot set its priority");
  }
  reset_signals((request.flags & TESSERA_SPAWN_INTERACTIVE) != 0);
  ::execve(request.program, const_cast<char* const*>(request.arguments),
           request.environment != nullptr ? const_cast<char* const*>(request.environment) : environment);
  exec.check(false, "");
}

[[noreturn]] void report_failure(const ExecArguments& exec) {
  const std::string reason = std::generic_category().message(exec.error);
  if (*exec.failed_step != '\0') throw std::runtime_error(exec.failed_step + (": " + reason));
  if (exec.error != ENOENT && exec.error != ENOTDIR) throw std::runtime_error(reason);
  if (::access(exec.request.program, F_OK) != 0) throw plugin::MissingProgram(reason);
  throw plugin::MissingProgram(
      "the interpreter that it names does not exist (a script saved with Windows line endings has this fault)");
}

// No handler of the parent's may run in the child, on memory that they share.
pid_t vfork_with_signals_blocked(ExecArguments& exec) {
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = ::vfork();         // NOLINT(clang-analyzer-security.insecureAPI.vfork)
  if (child == 0) become_program(exec);  // NOLINT(clang-analyzer-unix.Vfork)
  if (child < 0) exec.error = errno;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return child;
}

// As shells decide it: a file that the kernel cannot run is a shell script unless its first line is binary.
bool is_script_without_interpreter(const tessera_spawn_request& request) {
  std::ifstream file(std::filesystem::path(request.folder != nullptr ? request.folder : "") / request.program);
  if (!file) return false;
  std::array<char, 128> bytes{};
  const std::string_view start(bytes.data(), static_cast<std::size_t>(file.read(bytes.data(), bytes.size()).gcount()));
  return !start.starts_with("#!") && start.substr(0, start.find('\n')).find('\0') == std::string_view::npos;
}

pid_t spawn_under_shell(tessera_spawn_request request) {
  std::vector<const char*> arguments{"sh", "--", request.program};
  for (const char* const* argument = request.arguments; *argument != nullptr;) arguments.push_back(*++argument);
  request.program = "/bin/sh";
  request.arguments = arguments.data();
  return spawn_child(request);
}

}  // namespace

pid_t spawn_child(const tessera_spawn_request& request) {
  ExecArguments exec{.request = request, .cpus = cpu_mask({request.cpus, request.cpu_count})};
  const pid_t child = vfork_with_signals_blocked(exec);
  if (child < 0) throw std::system_error(exec.error, std::generic_category(), "cannot make a process");
  if (exec.failed_step == nullptr) return child;
  ::waitpid(child, nullptr, 0);
  if (exec.error == ENOEXEC && request.account == nullptr && is_script_without_interpreter(request))
    return spawn_under_shell(request);
  report_failure(exec);
}

}  // namespace tessera::launcher_posix
