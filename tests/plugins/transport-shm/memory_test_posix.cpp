#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>
#include <string>

#include "plugins/transport-shm/system.hpp"

namespace tessera::shm {
namespace {

constexpr uid_t kNobody = 65534;

// Makes a memory file where no other process may look for it, and then waits to be killed.
class HiddenMaker {
 public:
  HiddenMaker() {
    std::array<int, 2> ends{};
    EXPECT_EQ(pipe(ends.data()), 0);
    process_ = fork();
    if (process_ == 0) make_and_wait(ends[1]);
    std::array<char, 128> text{};
    EXPECT_GT(read(ends[0], text.data(), text.size() - 1), 0);
    locator = text.data();
    for (const int end : ends) close(end);
  }
  ~HiddenMaker() {
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
  }
  HiddenMaker(const HiddenMaker&) = delete;
  HiddenMaker& operator=(const HiddenMaker&) = delete;

  void die_without_being_waited_for() const {
    kill(process_, SIGKILL);
    siginfo_t death{};
    waitid(P_PID, static_cast<id_t>(process_), &death, WEXITED | WNOWAIT);
  }

  std::string locator;

 private:
  [[noreturn]] static void make_and_wait(int report) {
    prctl(PR_SET_DUMPABLE, 0);
    const MemoryFile file(4096);
    *Mapping(file, 0, 4096).data() = std::byte{42};
    const std::string own = file.locator();
    if (write(report, own.data(), own.size()) > 0) pause();
    _exit(0);
  }

  pid_t process_;
};

// Root may look into any process.
template <class Test>
void as_ordinary_user(Test test) {
  const auto run = [&] {
    if (getuid() == 0 && setuid(kNobody) != 0) std::_Exit(2);
    test();
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(MemoryFile, IsPassedByAMakerThatCannotBeLookedInto) {
  as_ordinary_user([] {
    const HiddenMaker maker;
    EXPECT_EQ(*Mapping(MemoryFile(maker.locator), 0, 4096).data(), std::byte{42});
  });
}

TEST(MemoryFile, IsNotPassedWithoutItsKey) {
  as_ordinary_user([] {
    HiddenMaker maker;
    maker.locator.back() ^= 1;
    EXPECT_FALSE(MemoryFile::can_open(maker.locator));
  });
}

TEST(MemoryFile, IsNotPassedToAnotherUser) {
  if (getuid() != 0) GTEST_SKIP() << "becoming another user needs root";
  const HiddenMaker maker;
  EXPECT_TRUE(MemoryFile::can_open(maker.locator));
  as_ordinary_user([&] { EXPECT_FALSE(MemoryFile::can_open(maker.locator)); });
}

TEST(MemoryFile, IsGoneEvenBeforeItsProcessIsWaitedFor) {
  as_ordinary_user([] {
    const HiddenMaker maker;
    EXPECT_FALSE(MemoryFile::is_gone(maker.locator));
    maker.die_without_being_waited_for();
    EXPECT_TRUE(MemoryFile::is_gone(maker.locator));
  });
}

}  // namespace
}  // namespace tessera::shm
