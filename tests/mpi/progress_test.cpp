// Which calls and which threads move a rank's operations. All at MPI_THREAD_SINGLE.
#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

// Rank 0 sends scattered data, which moves only while it polls. It then makes nothing but the given call, which has
// no need to wait, until the receiver's answer is in its buffer.
void expect_progress_in(const std::function<void()>& call) {
  constexpr int kCount = 1 << 19;
  std::vector<int> data(2 * std::size_t{kCount});
  MPI_Datatype scattered = MPI_DATATYPE_NULL;
  MPI_Type_vector(kCount, 1, 2, MPI_INT, &scattered);
  MPI_Type_commit(&scattered);
  int answer = world_rank();
  if (world_rank() == 0) {
    std::array<MPI_Request, 2> requests{};
    MPI_Irecv(&answer, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, requests.data());
    MPI_Isend(data.data(), 1, scattered, 1, 0, MPI_COMM_WORLD, &requests[1]);
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (std::atomic_ref(answer).load() == 0 && std::chrono::steady_clock::now() < deadline) {
      call();
      std::this_thread::yield();
    }
    EXPECT_EQ(answer, 1);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  } else if (world_rank() == 1) {
    MPI_Recv(data.data(), 1, scattered, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(&answer, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
  MPI_Type_free(&scattered);
}

TEST(Progress, CallsThatNeedNotWaitMovePendingOperations) {
  int value = 0;
  expect_progress_in([] { MPI_Barrier(MPI_COMM_SELF); });
  expect_progress_in([&] { MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF); });
  expect_progress_in([] { MPI_Send(nullptr, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD); });
  expect_progress_in([] {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Comm_dup(MPI_COMM_SELF, &copy);
    MPI_Comm_free(&copy);
  });
  expect_progress_in([] { MPI_Waitall(0, nullptr, MPI_STATUSES_IGNORE); });
}

// The sender comes last to each round, so it finds the others' posts waiting.
TEST(Progress, SharedMemoryCollectivesMovePendingOperations) {
  constexpr int kCount = 1 << 17;
  constexpr int kMostRounds = 200;
  std::vector<int> data(2 * std::size_t{kCount});
  MPI_Datatype scattered = MPI_DATATYPE_NULL;
  MPI_Type_vector(kCount, 1, 2, MPI_INT, &scattered);
  MPI_Type_commit(&scattered);
  for (int call = 0; call < 10; ++call) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Request request = MPI_REQUEST_NULL;
  if (world_rank() == 0) MPI_Isend(data.data(), 1, scattered, 1, 0, MPI_COMM_WORLD, &request);
  if (world_rank() == 1) MPI_Irecv(data.data(), 1, scattered, 0, 0, MPI_COMM_WORLD, &request);
  int has_arrived = 0;
  for (int round = 0; round < kMostRounds && has_arrived == 0; ++round) {
    if (world_rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
    if (world_rank() == 1) MPI_Test(&request, &has_arrived, MPI_STATUS_IGNORE);
    MPI_Allreduce(MPI_IN_PLACE, &has_arrived, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  }
  EXPECT_EQ(has_arrived, 1);
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  MPI_Type_free(&scattered);
}

void use_info_and_error_calls(int round) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  const std::string value = std::to_string(round);
  MPI_Info_set(info, "round", value.c_str());
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = text.size();
  int found = 0;
  MPI_Info_get_string(info, "round", &length, text.data(), &found);
  EXPECT_EQ(text.data(), value);
  MPI_Info_free(&info);
  MPI_Error_string(MPI_ERR_TAG, text.data(), &length);
}

// This must come before any test with a window, whose thread would switch the lock on. Rank 0's second thread first
// calls while the main one sleeps in a receive, and that of the other ranks while the main one makes info objects.
TEST(Progress, CallsThatAreAlwaysThreadSafeMayRunBesideOthers) {
  constexpr int kRounds = 20'000;
  std::atomic<bool> is_done = false;
  const bool is_first = world_rank() == 0;
  const std::jthread second([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(is_first ? 20 : 1));
    for (int round = 0; round < kRounds; ++round) use_info_and_error_calls(round);
    MPI_Session session = MPI_SESSION_NULL;
    EXPECT_EQ(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session), MPI_SUCCESS);
    MPI_Session_finalize(&session);
    is_done = true;
  });
  if (is_first) MPI_Recv(nullptr, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  while (!is_done) {
    MPI_Info info = MPI_INFO_NULL;
    MPI_Comm_get_info(MPI_COMM_WORLD, &info);
    ASSERT_EQ(MPI_Info_free(&info), MPI_SUCCESS);
  }
  if (world_rank() == 1) {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    MPI_Send(nullptr, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
  }
}

// Polling a window races with its thread on purpose: a call that synchronised would also make progress.
[[gnu::no_sanitize_thread, gnu::noinline]] bool has_put_come(const volatile int& location) { return location != 0; }

// Each rank computes until a put has come, which only the window's thread can serve. The put follows the messages of
// the reduction, so that thread has seen them too.
TEST(Progress, CallbacksRunOnlyOnTheProgramsThreads) {
  static const std::thread::id kMainThread = std::this_thread::get_id();
  static int strays = 0;
  MPI_Op add = MPI_OP_NULL;
  MPI_Op_create(
      [](void* in, void* inout, int*, MPI_Datatype*) {
        *static_cast<int*>(inout) += *static_cast<int*>(in);
        if (std::this_thread::get_id() != kMainThread) ++strays;
      },
      1, &add);
  std::array<int, 3> exposed{};
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(exposed.data(), sizeof exposed, sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Datatype scattered = MPI_DATATYPE_NULL;
  MPI_Type_vector(2, 1, 2, MPI_INT, &scattered);
  MPI_Type_commit(&scattered);

  int sum = 1;
  MPI_Request request = MPI_REQUEST_NULL;
  const auto await_put = [&] {
    while (!has_put_come(exposed[2])) std::this_thread::yield();
  };
  if (world_rank() == 1) await_put();
  MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, add, MPI_COMM_WORLD, &request);
  const std::array ones{1, 1};
  MPI_Win_lock(MPI_LOCK_SHARED, 1 - world_rank(), 0, window);
  MPI_Put(ones.data(), 2, MPI_INT, 1 - world_rank(), 0, 1, scattered, window);
  MPI_Win_unlock(1 - world_rank(), window);
  await_put();
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)

  EXPECT_EQ(sum, 2);
  EXPECT_EQ(strays, 0);
  MPI_Win_free(&window);
  MPI_Type_free(&scattered);
  MPI_Op_free(&add);
}

}  // namespace
}  // namespace tessera::testing
