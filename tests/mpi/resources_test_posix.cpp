// What a rank takes of the machine.
#include <pthread.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <climits>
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

long number_in(const char* file, const std::string& field) {
  std::ifstream status(file);
  long number = -1;
  for (std::string word; status >> word && word != field;) {
  }
  status >> number;
  return number;
}

long kibibytes_in_status(const std::string& field) { return number_in("/proc/self/status", field); }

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

TEST(FewRanks, WaitingInASharedMemoryCollectiveNeedsNoTimer) {
  for (int call = 0; call < 10; ++call) MPI_Barrier(MPI_COMM_WORLD);
  const Counter sleeps("sleeps");
  if (world_rank() == 0) std::this_thread::sleep_for(std::chrono::milliseconds(600));
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_LT(sleeps.read(), 15U);
}

TEST(FewRanks, DeepDatatypeIsFreedOnASmallStack) {
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, std::max<std::size_t>(PTHREAD_STACK_MIN, 64 << 10));
  static MPI_Datatype type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(1, MPI_INT, &type);
  for (int depth = 0; depth < 2000; ++depth) {
    const std::array lengths{1, 1};
    const std::array<MPI_Aint, 2> places{0, 16};
    std::array<MPI_Datatype, 2> parts{depth % 2 == 0 ? MPI_CHAR : MPI_SHORT, type};
    MPI_Type_create_struct(2, lengths.data(), places.data(), parts.data(), &type);
    MPI_Type_free(&parts[1]);
  }
  const auto free_type = [](void*) -> void* {
    MPI_Type_free(&type);
    return nullptr;
  };
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &small, free_type, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&small);
  EXPECT_EQ(type, MPI_DATATYPE_NULL);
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
  MPI_Barrier(MPI_COMM_WORLD);
  const long kibibytes = kibibytes_in_status("RssAnon:");
  EXPECT_GT(kibibytes, 0);
  EXPECT_LT(kibibytes, 4 << 10);
  if (world_rank() == 0) std::printf("rank 0 keeps %ld KiB\n", kibibytes);
}

TEST(ManyRanks, RepeatedAllToAllAddsUnder4MiB) {
  constexpr int kBytes = 2048;
  const std::vector<char> out(static_cast<std::size_t>(world_size()) * kBytes, 1);
  std::vector<char> in(out.size());
  MPI_Barrier(MPI_COMM_WORLD);
  const long before = number_in("/proc/self/smaps_rollup", "Pss:");
  for (int round = 0; round < 8; ++round) {
    MPI_Alltoall(out.data(), kBytes, MPI_CHAR, in.data(), kBytes, MPI_CHAR, MPI_COMM_WORLD);
  }
  const long added = number_in("/proc/self/smaps_rollup", "Pss:") - before;
  EXPECT_TRUE(in == out);
  EXPECT_LT(added, 4 << 10);
  if (world_rank() == 0) std::printf("rank 0 has added %ld KiB\n", added);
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
