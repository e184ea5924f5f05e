// What an idle rank costs. The bounds lie far below what a timer or a buffer for each origin would cause, and a busy
// machine only lowers the counts.
#include <malloc.h>
#include <sys/resource.h>

#include <array>
#include <chrono>
#include <list>
#include <thread>

#include "tests/mpi/one_sided/test_window.hpp"

namespace tessera::testing {
namespace {

constexpr std::chrono::milliseconds kQuietTime{600};
constexpr long kMostWakeUps = 60;

// Of all this process's threads.
long wake_ups() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_nvcsw;
}

void fetch_from(int target, const TestWindow& window) {
  TestWindow::Value value = 0;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
  MPI_Get(&value, 1, MPI_INT64_T, target, 0, 1, MPI_INT64_T, window);
  MPI_Win_unlock(target, window);
}

TEST(Idle, ARankThatSleepsWithAWindowIsNotWoken) {
  const TestWindow window(Memory::heap, 1);
  fetch_from(1 - world_rank(), window);
  MPI_Barrier(MPI_COMM_WORLD);
  const long before = wake_ups();
  std::this_thread::sleep_for(kQuietTime);
  EXPECT_LT(wake_ups() - before, kMostWakeUps);
}

TEST(Idle, ARankThatWaitsForALockSleepsUntilItIsReleased) {
  const TestWindow window(Memory::allocated, 1);
  if (world_rank() == 0) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0) {
    std::this_thread::sleep_for(kQuietTime);
    MPI_Win_unlock(0, window);
    // No message of the test's may do the waking.
    MPI_Recv(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  } else {
    const long before = wake_ups();
    fetch_from(0, window);
    EXPECT_LT(wake_ups() - before, kMostWakeUps);
    MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
  }
}

TEST(Idle, AWindowKeepsLittleForAnOriginThatHasFinished) {
  constexpr std::size_t kWindows = 32;
  constexpr int kCount = 1000;
  const int other = 1 - world_rank();
  const std::array<TestWindow::Value, kCount> data{};
  const auto fill = [&](const TestWindow& window) {
    MPI_Win_fence(0, window);
    for (int put = 0; put < 3; ++put)
      MPI_Put(data.data(), kCount, MPI_INT64_T, other, put * MPI_Aint{kCount}, kCount, MPI_INT64_T, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  };
  std::list<TestWindow> windows;
  while (windows.size() < kWindows) windows.emplace_back(Memory::heap, 3 * kCount);
  fill(windows.front());

  const std::size_t before = mallinfo2().uordblks;
  for (const TestWindow& window : windows) fill(window);
  EXPECT_LT(mallinfo2().uordblks, before + kWindows * (16 << 10));
}

}  // namespace
}  // namespace tessera::testing
