#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

#include "plugins/transport-shm/system.hpp"

namespace tessera::shm {
namespace {

constexpr uid_t kNobody = 65534;

// Returns 0, or the number of the step that went wrong.
int watch_a_child_die() {
  // Any kernel then denies us the child's files, as older ones do for every dead process.
  if ((getuid() == 0 && setuid(kNobody) != 0) || prctl(PR_SET_DUMPABLE, 0) != 0) return 1;
  const MemoryFile file(4096);
  const pid_t child = fork();
  if (child == 0) {
    pause();
    _exit(0);
  }
  const std::string own = file.locator();
  const std::string locator = std::to_string(child) + own.substr(own.find('/'));
  const bool was_gone_alive = MemoryFile::is_gone(locator);
  kill(child, SIGKILL);
  siginfo_t death{};
  waitid(P_PID, static_cast<id_t>(child), &death, WEXITED | WNOWAIT);
  if (was_gone_alive) return 2;
  if (!MemoryFile::is_gone(locator)) return 3;
  waitpid(child, nullptr, 0);
  return MemoryFile::is_gone(locator) ? 0 : 4;
}

TEST(MemoryFile, IsGoneForAnOrdinaryUserEvenBeforeItsProcessIsWaitedFor) {
  EXPECT_EXIT(std::_Exit(watch_a_child_die()), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace tessera::shm
