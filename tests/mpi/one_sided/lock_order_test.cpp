// A program that takes its locks in one order must not deadlock, whichever order that is.
#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "tests/mpi/one_sided/test_window.hpp"

namespace tessera::testing {
namespace {

using Value = TestWindow::Value;

constexpr int kRounds = 150;

// Not atomic, so it needs an exclusive lock.
void add(Value amount, int target, MPI_Win window) {
  Value value = 0;
  MPI_Get(&value, 1, MPI_INT64_T, target, 0, 1, MPI_INT64_T, window);
  MPI_Win_flush(target, window);
  value += amount;
  MPI_Put(&value, 1, MPI_INT64_T, target, 0, 1, MPI_INT64_T, window);
  MPI_Win_flush(target, window);
}

// It touches the second target first, so that a lock that waited for its first access would come out of order.
void move_one(int first, MPI_Win first_window, int second, MPI_Win second_window) {
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, first, 0, first_window);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, second, 0, second_window);
  add(1, second, second_window);
  add(-1, first, first_window);
  MPI_Win_unlock(second, second_window);
  MPI_Win_unlock(first, first_window);
}

// In falling order, with a flush after each.
Value sum_of_all(MPI_Win window) {
  Value sum = 0;
  MPI_Win_lock_all(0, window);
  for (int target = world_size(); target-- > 0;) {
    Value value = 0;
    MPI_Get(&value, 1, MPI_INT64_T, target, 0, 1, MPI_INT64_T, window);
    MPI_Win_flush(target, window);
    sum += value;
  }
  MPI_Win_unlock_all(window);
  return sum;
}

template <class Order>
void move_and_sum(Order order) {
  const TestWindow window(Memory::allocated, 1);
  std::mt19937 random(world_rank());
  for (int round = 0; round < kRounds && world_size() > 1; ++round) {
    const int one = static_cast<int>(random() % world_size());
    std::array targets{one, static_cast<int>(one + 1 + random() % (world_size() - 1)) % world_size()};
    std::ranges::sort(targets, order);
    move_one(targets[0], window, targets[1], window);
    if (random() % 3 == 0) {
      ASSERT_EQ(sum_of_all(window), 0);
    }
  }
  EXPECT_EQ(sum_of_all(window), 0);
}

TEST(LockOrder, RisingRanksBesideLockAll) { move_and_sum(std::less()); }
TEST(LockOrder, FallingRanksBesideLockAll) { move_and_sum(std::greater()); }

TEST(LockOrder, OneWindowBeforeAnother) {
  const TestWindow first(Memory::allocated, 1);
  const TestWindow second(Memory::allocated, 1);
  for (int round = 0; round < kRounds; ++round) move_one(0, first, world_size() - 1, second);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(sum_of_all(first), -kRounds * world_size());
  EXPECT_EQ(sum_of_all(second), kRounds * world_size());
}

}  // namespace
}  // namespace tessera::testing
