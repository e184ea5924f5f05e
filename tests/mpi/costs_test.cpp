// Costs that must follow the work, and not the size of the job or of a queue.
#include <atomic>
#include <cstdint>
#include <thread>
#include <vector>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

// A program that relies on this is unsafe, but runs on the other MPIs.
void send_before_any_receive(int messages) {
  for (std::int64_t i = 0; i < messages && world_rank() == 1; ++i) MPI_Send(&i, 1, MPI_INT64_T, 0, 0, MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
  for (std::int64_t i = 0; i < messages && world_rank() == 0; ++i) {
    std::int64_t value = -1;
    MPI_Recv(&value, 1, MPI_INT64_T, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    ASSERT_EQ(value, i);
  }
}

TEST(Costs, OneOfTwoRanksMayUseMostOfTheOthersBudget) { send_before_any_receive(150'000); }
TEST(CostsOfManyRanks, OneNeighbourMayUseMoreThanItsShare) { send_before_any_receive(10'000); }

TEST(Costs, WaitsomeReportsMessagesInBatches) {
  constexpr int kMessages = 900;
  std::vector<int> values(kMessages);
  std::vector<MPI_Request> requests(kMessages);
  MPI_Win window = MPI_WIN_NULL;
  int* has_sent = nullptr;
  MPI_Aint bytes = sizeof(int);
  int unit = 1;
  MPI_Win_allocate_shared(bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&has_sent), &window);
  MPI_Win_shared_query(window, 0, &bytes, &unit, static_cast<void*>(&has_sent));
  for (int i = 0; i < kMessages && world_rank() == 0; ++i) {
    MPI_Irecv(&values[i], 1, MPI_INT, 1, i, MPI_COMM_WORLD, &requests[i]);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0) {
    std::atomic_ref(*has_sent).store(-1);
    while (std::atomic_ref(*has_sent).load() != 1) std::this_thread::yield();
    std::vector<int> indices(kMessages);
    int calls = 0;
    for (int left = kMessages, count = 0; left > 0; left -= count, ++calls) {
      MPI_Waitsome(kMessages, requests.data(), &count, indices.data(), MPI_STATUSES_IGNORE);
    }
    EXPECT_LT(calls, kMessages / 100);
  } else {
    while (std::atomic_ref(*has_sent).load() != -1) std::this_thread::yield();
    for (int i = 0; i < kMessages; ++i) MPI_Send(&i, 1, MPI_INT, 0, i, MPI_COMM_WORLD);
    std::atomic_ref(*has_sent).store(1);
  }
  MPI_Win_free(&window);
}

}  // namespace
}  // namespace tessera::testing
