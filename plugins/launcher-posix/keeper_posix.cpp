#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <set>
#include <system_error>
#include <tessera/launcher.hpp>
#include <utility>
#include <vector>

#include "account.hpp"
#include "service.hpp"
#include "spawn.hpp"

namespace tessera::launcher_posix {
namespace {

// In the order of tessera_signal. SIGTSTP would be ignored by a process group without a terminal.
constexpr std::array kSignals{SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGSTOP, SIGCONT};
constexpr int kSignalledStatus = 128;

bool has_child(idtype_t kind, pid_t process) {
  siginfo_t ignored;
  return ::waitid(kind, static_cast<id_t>(process), &ignored, WEXITED | WNOHANG | WNOWAIT) == 0;
}

// /proc only supplies the candidates, since it may be that of another PID namespace.
std::set<pid_t> list_children() {
  std::set<pid_t> children;
  if (!has_child(P_ALL, 0)) return children;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    const auto process = static_cast<pid_t>(std::strtol(entry->path().filename().c_str(), nullptr, 10));
    if (process > 0 && has_child(P_PID, process)) children.insert(process);
  }
  return children;
}

// Only for a child that has not been reaped: until then, its number and its group's cannot be reused.
void signal_group(pid_t child, int number) {
  const bool leads_group = ::getpgid(child) == child;
  ::kill(-child, number);
  if (!leads_group) ::kill(child, number);
}

tessera_exit describe_exit(pid_t child, int status) {
  tessera_exit exit{static_cast<tessera_child>(child), WEXITSTATUS(status), {}};
  if (WIFSIGNALED(status)) {
    exit.status = kSignalledStatus + WTERMSIG(status);
    std::snprintf(exit.cause, sizeof exit.cause, "signal %d (%s)", WTERMSIG(status), ::strsignal(WTERMSIG(status)));
  }
  return exit;
}

// As a subreaper this process inherits every orphan among its descendants, so no part of a tree can escape it.
class Keeper {
 public:
  static constexpr const char* kName = "posix";
  static constexpr const char* kSummary = "Starts and ends trees of processes on Linux";

  using Account = launcher_posix::Account;
  static void control_service(plugin::Host host, tessera_service_action action, const char* const* command) {
    launcher_posix::control_service(host, action, command);
  }

  explicit Keeper(plugin::Host /*host*/) : inherited_(list_children()) {
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    std::signal(SIGCHLD, SIG_DFL);  // if it is ignored, the system throws the statuses away
    sigset_t child_ended;
    ::sigemptyset(&child_ended);
    ::sigaddset(&child_ended, SIGCHLD);
    ::pthread_sigmask(SIG_BLOCK, &child_ended, nullptr);
    events_ = ::signalfd(-1, &child_ended, SFD_CLOEXEC | SFD_NONBLOCK);
    if (events_ < 0) throw std::system_error(errno, std::generic_category(), "cannot watch for children that end");
  }

  Keeper(const Keeper&) = delete;
  Keeper& operator=(const Keeper&) = delete;

  ~Keeper() {
    kill_and_reap(std::exchange(living_, {}));
    sweep();
    ::close(events_);
  }

  tessera_child spawn(const tessera_spawn_request& request) {
    return static_cast<tessera_child>(*living_.insert(spawn_child(request)).first);
  }

  void signal(tessera_child child, tessera_signal signal) noexcept {
    const auto process = static_cast<pid_t>(child);
    if (living_.contains(process) && signal < kSignals.size()) signal_group(process, kSignals[signal]);
  }

  std::intptr_t wait_handle() const noexcept { return events_; }

  std::optional<tessera_exit> reap() noexcept {
    if (auto exit = next_exit()) return exit;
    signalfd_siginfo event;
    while (::read(events_, &event, sizeof event) > 0) {
    }
    return next_exit();
  }

  // Each round's deaths make this process the parent of the next generation.
  void sweep() noexcept {
    for (;;) {
      std::set<pid_t> orphans = list_children();
      std::erase_if(orphans, [this](pid_t child) { return living_.contains(child) || inherited_.contains(child); });
      if (kill_and_reap(orphans) == 0) return;
    }
  }

 private:
  // Returns how many are gone. One that has become another user cannot be killed, and is not waited for.
  static std::size_t kill_and_reap(const std::set<pid_t>& children) {
    std::vector<pid_t> killed;
    for (const pid_t child : children) {
      ::kill(-child, SIGKILL);
      if (::kill(child, SIGKILL) == 0) killed.push_back(child);
    }
    for (const pid_t child : killed) ::waitpid(child, nullptr, 0);
    return killed.size();
  }

  std::optional<tessera_exit> next_exit() {
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      inherited_.erase(child);
      if (living_.erase(child) != 0) return describe_exit(child, status);
    }
    return std::nullopt;
  }

  std::set<pid_t> living_;
  // Children from before this program was exec'd, such as the tee in `mpiexec ... > >(tee log)`.
  std::set<pid_t> inherited_;
  int events_ = -1;
};

}  // namespace
}  // namespace tessera::launcher_posix

TESSERA_LAUNCHER(tessera::launcher_posix::Keeper)
