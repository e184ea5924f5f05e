// What a rank takes of the machine.
#include <chrono>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

long kibibytes_in_status(const std::string& field) {
  std::ifstream status("/proc/self/status");
  long kibibytes = -1;
  for (std::string word; status >> word && word != field;) {
  }
  status >> kibibytes;
  return kibibytes;
}

TEST(FewRanks, WaitingTakesUnderATwentiethOfACore) {
  constexpr std::chrono::seconds kWait{1};
  const std::clock_t before = std::clock();
  if (world_rank() == 0) {
    std::this_thread::sleep_for(kWait);
    MPI_Send(nullptr, 0, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    std::this_thread::sleep_for(kWait);
  } else if (world_rank() == 1) {
    MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_LT(std::clock() - before, 2 * CLOCKS_PER_SEC / 20);
}

// The receiver takes in what comes, but receives nothing until the senders have started sends of 600 MB.
TEST(FewRanks, FloodedReceiverStaysUnder128MiB) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizer's own memory would count";
  constexpr int kBytes = 8000;
  const int messages = 75'000 / (world_size() - 1);
  std::vector<char> data(kBytes);
  if (world_rank() != 0) {
    const Counter held_back("rendezvous_sends");
    std::vector<MPI_Request> requests(messages);
    for (MPI_Request& request : requests) MPI_Isend(data.data(), kBytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Send(nullptr, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
    MPI_Waitall(messages, requests.data(), MPI_STATUSES_IGNORE);
    EXPECT_GT(held_back.read(), 0U);
    return;
  }
  for (int sender = 1; sender < world_size(); ++sender) {
    MPI_Recv(nullptr, 0, MPI_BYTE, sender, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  for (int i = 0; i < messages * (world_size() - 1); ++i) {
    MPI_Recv(data.data(), kBytes, MPI_BYTE, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  EXPECT_LT(kibibytes_in_status("VmHWM:"), 128 << 10);
}

TEST(ManyRanks, IdleRankKeepsUnder4MiBOfPrivateMemory) {
  if (kIsSanitized) GTEST_SKIP() << "the sanitizer's own memory would count";
  MPI_Barrier(MPI_COMM_WORLD);
  const long kibibytes = kibibytes_in_status("RssAnon:");
  EXPECT_GT(kibibytes, 0);
  EXPECT_LT(kibibytes, 4 << 10);
  if (world_rank() == 0) std::printf("rank 0 keeps %ld KiB\n", kibibytes);
}

TEST(ManyRanks, CompleteAnAllToAll) {
  for (const int count : {1, 1024}) {
    std::vector<int> out(static_cast<std::size_t>(world_size()) * count, world_rank());
    std::vector<int> in(out.size());
    MPI_Alltoall(out.data(), count, MPI_INT, in.data(), count, MPI_INT, MPI_COMM_WORLD);
    for (int rank = 0; rank < world_size(); ++rank) ASSERT_EQ(in[(rank + 1) * count - 1], rank);
  }
}

}  // namespace
}  // namespace tessera::testing
