// Large messages whose buffers are used again and again.
#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <thread>
#include <vector>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;

constexpr int kRounds = 24;
constexpr std::array kSizes{40'001, 200'003, 2'200'005};
// Around the data, and odd so that it is not aligned.
constexpr int kMargin = 3;

int other_rank() { return 1 - world_rank(); }

class Message {
 public:
  explicit Message(int size) : size_(size), bytes_(size + 2 * kMargin) {}

  std::uint8_t* data() { return &bytes_[kMargin]; }
  void fill(int round) { std::iota(data(), data() + size_, static_cast<std::uint8_t>(round)); }
  bool holds(int round) const {
    Message expected(size_);
    expected.fill(round);
    return bytes_ == expected.bytes_;
  }

  MPI_Request start_send() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Isend(data(), size_, MPI_BYTE, other_rank(), 0, MPI_COMM_WORLD, &request);
    return request;
  }
  MPI_Request start_receive() {
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Irecv(data(), size_, MPI_BYTE, other_rank(), 0, MPI_COMM_WORLD, &request);
    return request;
  }
  void send_and_wait() {
    MPI_Request request = start_send();
    MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  }
  void send() { MPI_Send(data(), size_, MPI_BYTE, other_rank(), 0, MPI_COMM_WORLD); }

 private:
  int size_;
  Bytes bytes_;
};

// Lets rank 1 tell rank 0 something while that makes no MPI call.
class SharedCounter {
 public:
  SharedCounter() {
    MPI_Aint size = world_rank() == 0 ? sizeof(int) : 0;
    int unit = 1;
    MPI_Win_allocate_shared(size, unit, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&count_), &window_);
    MPI_Win_shared_query(window_, 0, &size, &unit, static_cast<void*>(&count_));
    if (world_rank() == 0) set(-1);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  ~SharedCounter() { MPI_Win_free(&window_); }
  SharedCounter(const SharedCounter&) = delete;
  SharedCounter& operator=(const SharedCounter&) = delete;

  void set(int count) { std::atomic_ref(*count_).store(count); }
  int get() const { return std::atomic_ref(*count_).load(); }
  bool comes_to(int count) const {
    const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    while (get() != count && std::chrono::steady_clock::now() < end) std::this_thread::yield();
    return get() == count;
  }

 private:
  int* count_ = nullptr;
  MPI_Win window_ = MPI_WIN_NULL;
};

TEST(RepeatedMessages, WindowsOfThemArriveWholeAndInOrder) {
  constexpr int kWindow = 4;
  for (const int size : kSizes) {
    std::vector<Message> messages(kWindow, Message(size));
    std::array<MPI_Request, kWindow> requests{};
    for (int round = 0; round < kRounds; round += kWindow) {
      for (int i = 0; i < kWindow; ++i) {
        if (world_rank() == 0) messages[i].fill(round + i);
        if (world_rank() == 1) requests[i] = messages[i].start_receive();
      }
      MPI_Barrier(MPI_COMM_WORLD);
      if (world_rank() == 0) std::ranges::transform(messages, requests.begin(), &Message::start_send);
      MPI_Waitall(kWindow, requests.data(), MPI_STATUSES_IGNORE);
      for (int i = 0; i < kWindow; ++i) EXPECT_TRUE(messages[i].holds(round + i)) << size << " in " << round + i;
    }
  }
}

TEST(RepeatedMessages, PersistentExchangesCarryEachRoundsData) {
  for (const int size : kSizes) {
    Message out(size);
    Message in(size);
    std::array<MPI_Request, 2> requests{};
    MPI_Recv_init(in.data(), size, MPI_BYTE, other_rank(), 0, MPI_COMM_WORLD, requests.data());
    MPI_Send_init(out.data(), size, MPI_BYTE, other_rank(), 0, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < kRounds; ++round) {
      out.fill(round + world_rank());
      MPI_Startall(2, requests.data());
      MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
      EXPECT_TRUE(in.holds(round + other_rank())) << size << " in " << round;
    }
    for (MPI_Request& request : requests) MPI_Request_free(&request);
  }
}

TEST(RepeatedMessages, TruncationFillsTheBufferAndNoMore) {
  const ReturnErrors return_errors;
  for (const int size : kSizes) {
    Message message(world_rank() == 0 ? size + 1000 : size);
    for (int round = 0; round < kRounds; ++round) {
      MPI_Request received = world_rank() == 1 ? message.start_receive() : MPI_REQUEST_NULL;
      MPI_Barrier(MPI_COMM_WORLD);
      if (world_rank() == 0) {
        message.fill(round);
        message.send();
      } else {
        EXPECT_EQ(class_of(MPI_Wait(&received, MPI_STATUS_IGNORE)), MPI_ERR_TRUNCATE);
        EXPECT_TRUE(message.holds(round)) << size << " in " << round;
      }
    }
  }
}

TEST(RepeatedMessagesOnANode, ArriveWhileTheirSenderComputes) {
  const Counter single_copies("single_copies");
  Message trial(kSizes.back());
  MPI_Request received = trial.start_receive();
  Message(kSizes.back()).send();
  MPI_Wait(&received, MPI_STATUS_IGNORE);
  if (single_copies.read() == 0) GTEST_SKIP() << "this system forbids copies between processes";
  for (const int size : kSizes) {
    SharedCounter arrived;
    Message message(size);
    for (int round = 0; round < kRounds; ++round) {
      MPI_Request request = world_rank() == 1 ? message.start_receive() : MPI_REQUEST_NULL;
      MPI_Barrier(MPI_COMM_WORLD);
      if (world_rank() == 0) {
        request = message.start_send();
        EXPECT_TRUE(arrived.comes_to(round)) << size << " in " << round;
      }
      MPI_Wait(&request, MPI_STATUS_IGNORE);
      if (world_rank() == 1) arrived.set(round);
    }
  }
}

TEST(RepeatedMessagesOnANode, BlockingSendsAlwaysWaitForTheirReceives) {
  SharedCounter posted;
  Message message(kSizes.front());
  for (int round = 0; round < 10 * kRounds; ++round) {
    const bool is_late = round % 7 == 0;
    MPI_Request received = MPI_REQUEST_NULL;
    if (world_rank() == 1 && !is_late) {
      posted.set(round);
      received = message.start_receive();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (world_rank() == 0) {
      message.fill(round);
      message.send();
      EXPECT_GE(posted.get(), round);
      continue;
    }
    if (is_late) {
      MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      std::this_thread::sleep_for(std::chrono::microseconds(200));
      posted.set(round);
      received = message.start_receive();
    }
    MPI_Wait(&received, MPI_STATUS_IGNORE);
    EXPECT_TRUE(message.holds(round)) << round;
  }
}

// Over TCP, a message of this size goes out unasked.
constexpr int kEagerSize = 400'001;

TEST(RepeatedMessages, BufferMayBeOverwrittenWhileTheReceiverIsAway) {
  for (const int size : {kEagerSize, kSizes.back()}) {
    Message message(size);
    for (int round = 0; round < kRounds; ++round) {
      MPI_Request received = world_rank() == 1 ? message.start_receive() : MPI_REQUEST_NULL;
      if (world_rank() == 0) {
        message.fill(round);
        round % 4 < 2 ? message.send() : message.send_and_wait();
        std::memset(message.data(), 0, size);
      } else {
        int ignored = 0;
        MPI_Iprobe(0, 1, MPI_COMM_WORLD, &ignored, MPI_STATUS_IGNORE);
        std::this_thread::sleep_for(std::chrono::milliseconds(round % 2 * 5));
        MPI_Wait(&received, MPI_STATUS_IGNORE);
        EXPECT_TRUE(message.holds(round)) << size << " in " << round;
      }
      MPI_Barrier(MPI_COMM_WORLD);
    }
  }
}

TEST(RepeatedMessagesOverTcp, EagerSendsThatCrossNeedNoReceive) {
  Message out(kEagerSize);
  Message in(kEagerSize);
  for (int round = 0; round < kRounds; ++round) {
    out.fill(round + world_rank());
    MPI_Barrier(MPI_COMM_WORLD);
    out.send_and_wait();
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Recv(in.data(), kEagerSize, MPI_BYTE, other_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_TRUE(in.holds(round + other_rank())) << round;
  }
}

// Small enough for Linux to take at once.
constexpr int kAloneSize = 200'000;

TEST(AloneOverTcp, LoneBlockingSendEndsWhileTheReceiverIsAway) {
  Message message(kAloneSize);
  message.fill(1);
  for (int round = 0; round < kRounds; ++round) MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0) message.send();
  if (world_rank() == 1) std::this_thread::sleep_for(std::chrono::seconds(1));
  const std::int64_t now = std::chrono::steady_clock::now().time_since_epoch().count();
  if (world_rank() == 1) MPI_Recv(message.data(), kAloneSize, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  std::array<std::int64_t, 2> times{};
  MPI_Allgather(&now, 1, MPI_INT64_T, times.data(), 1, MPI_INT64_T, MPI_COMM_WORLD);
  EXPECT_LT(times[0], times[1]);
}

TEST(AloneOverTcp, BufferedSendGivesItsRoomBackWhileTheReceiverIsAway) {
  Message message(kAloneSize);
  Bytes room(kAloneSize + MPI_BSEND_OVERHEAD);
  MPI_Buffer_attach(room.data(), static_cast<int>(room.size()));
  for (int round = 0; round < kRounds; ++round) MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 1) std::this_thread::sleep_for(std::chrono::milliseconds(50));
  for (int round = 0; round < 2; ++round) {
    if (world_rank() == 0) {
      message.fill(round);
      EXPECT_EQ(MPI_Bsend(message.data(), kAloneSize, MPI_BYTE, 1, 0, MPI_COMM_WORLD), MPI_SUCCESS);
    } else {
      MPI_Recv(message.data(), kAloneSize, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      EXPECT_TRUE(message.holds(round)) << round;
    }
  }
  void* detached = nullptr;
  int size = 0;
  MPI_Buffer_detach(&detached, &size);
}

}  // namespace
}  // namespace tessera::testing
