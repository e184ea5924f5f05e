#include <array>
#include <atomic>
#include <chrono>
#include <thread>
#include <vector>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

constexpr int kThreads = 4;

template <class Work>
void on_threads(const Work& work) {
  std::array<std::jthread, kThreads> threads;
  for (int number = 0; number < kThreads; ++number) threads[number] = std::jthread(work, number);
}

TEST(Threads, EachGetsItsOwnMessagesInOrder) {
  const int next = (world_rank() + 1) % world_size();
  on_threads([&](int tag) {
    for (int round = 0; round < 200; ++round) {
      const int count = round % 20 == 0 ? 50000 : 1 + round;
      const std::vector<int> out(static_cast<std::size_t>(count), round * kThreads + tag);
      std::vector<int> in(out.size());
      MPI_Sendrecv(out.data(), count, MPI_INT, next, tag, in.data(), count, MPI_INT, MPI_ANY_SOURCE, tag,
                   MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      ASSERT_TRUE(in == out);
    }
  });
}

TEST(Threads, OneThatWaitsIsFreedByAnotherOfItsProcess) {
  const int self = world_rank();
  on_threads([&](int number) {
    for (int round = 0; round < 100; ++round) {
      int value = round;
      if (number % 2 == 0) {
        MPI_Ssend(&value, 1, MPI_INT, self, number, MPI_COMM_WORLD);
      } else {
        MPI_Recv(&value, 1, MPI_INT, self, number - 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        ASSERT_EQ(value, round);
      }
    }
  });
}

// It waits in a receive from its own rank, and has gone to sleep on the transports when the constructor returns.
class SleepingThread {
 public:
  SleepingThread() {
    while (sleeps_.read() == 0) std::this_thread::yield();
  }
  ~SleepingThread() { MPI_Send(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF); }
  SleepingThread(const SleepingThread&) = delete;
  SleepingThread& operator=(const SleepingThread&) = delete;

 private:
  Counter sleeps_{"sleeps"};
  std::jthread thread_{[] { MPI_Recv(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE); }};
};

// The receives come late. Without credit, even a small message waits for its receive.
TEST(Threads, OneRunsOutOfCreditWhileAnotherSleeps) {
  constexpr int kBytes = 8000;
  constexpr int kMessages = 10'000;
  std::vector<char> data(kBytes);
  if (world_rank() == 0) {
    const SleepingThread sleeper;
    const Counter without_credit("rendezvous_sends");
    std::vector<MPI_Request> requests(kMessages);
    for (int i = 0; i < kMessages; ++i) {
      if (i % 100 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(3));
      MPI_Isend(data.data(), kBytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
    }
    MPI_Send(nullptr, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD);
    EXPECT_EQ(MPI_Waitall(kMessages, requests.data(), MPI_STATUSES_IGNORE), MPI_SUCCESS);
    EXPECT_GT(without_credit.read(), 0U);
  } else if (world_rank() == 1) {
    MPI_Recv(nullptr, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int i = 0; i < kMessages; ++i)
      MPI_Recv(data.data(), kBytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

TEST(Threads, OneSendsLargeMessagesToItsOwnRankWhileAnotherSleeps) {
  constexpr int kBytes = 4 << 20;
  std::vector<char> out(kBytes);
  std::vector<char> in(kBytes);
  for (char round = 0; round < 60; ++round) {
    const SleepingThread sleeper;
    out.back() = round;
    std::array<MPI_Request, 2> requests{};
    MPI_Irecv(in.data(), kBytes, MPI_BYTE, 0, 1, MPI_COMM_SELF, requests.data());
    MPI_Isend(out.data(), kBytes, MPI_BYTE, 0, 1, MPI_COMM_SELF, &requests[1]);
    for (int is_done = 0; is_done == 0;) MPI_Testall(2, requests.data(), &is_done, MPI_STATUSES_IGNORE);
    ASSERT_EQ(in.back(), round);
  }
}

TEST(Threads, MatchedProbesShareOutMessagesWithoutLoss) {
  constexpr int kEach = 100;
  const int next = (world_rank() + 1) % world_size();
  std::atomic<int> sum = 0;
  on_threads([&](int) {
    for (int value = 1; value <= kEach; ++value) {
      MPI_Request sent = MPI_REQUEST_NULL;
      MPI_Isend(&value, 1, MPI_INT, next, 0, MPI_COMM_WORLD, &sent);
      MPI_Message message = MPI_MESSAGE_NULL;
      MPI_Mprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
      int received = 0;
      MPI_Mrecv(&received, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
      sum += received;
      for (int is_done = 0; is_done == 0;) MPI_Test(&sent, &is_done, MPI_STATUS_IGNORE);
    }
  });
  EXPECT_EQ(sum, kThreads * kEach * (kEach + 1) / 2);
}

TEST(Threads, MakeCommunicatorsAndReduceOnThemAtOnce) {
  std::array<MPI_Comm, kThreads> parents{};
  for (MPI_Comm& parent : parents) MPI_Comm_dup(MPI_COMM_WORLD, &parent);
  on_threads([&](int number) {
    for (int round = 0; round < 10; ++round) {
      MPI_Comm own = MPI_COMM_NULL;
      MPI_Comm_dup(parents[number], &own);
      for (int step = 0; step < 10; ++step) {
        int sum = number + step;
        MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, own);
        EXPECT_EQ(sum, (number + step) * world_size());
      }
      MPI_Comm_free(&own);
    }
  });
  for (MPI_Comm& parent : parents) MPI_Comm_free(&parent);
}

}  // namespace
}  // namespace tessera::testing
