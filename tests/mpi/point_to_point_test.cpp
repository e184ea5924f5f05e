#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

using Bytes = std::vector<std::uint8_t>;

// On both sides of every change of protocol.
constexpr std::array kSizes{0, 1, 7, 40, 41, 1000, 4096, 8192, 8233, 16384, 32768, 32769, 70000, 300000, 1500001};

int next_rank() { return (world_rank() + 1) % world_size(); }
int previous_rank() { return (world_rank() + world_size() - 1) % world_size(); }

Bytes bytes_of(int size, int seed) {
  Bytes bytes(static_cast<std::size_t>(size));
  std::uint8_t* const data = bytes.data();
  for (int i = 0; i < size; ++i) data[i] = static_cast<std::uint8_t>(seed + i + i / 251);
  return bytes;
}

int count_in(const MPI_Status& status) {
  int count = 0;
  MPI_Get_count(&status, MPI_BYTE, &count);
  return count;
}

bool was_cancelled(MPI_Request& request) {
  MPI_Status status;
  int flag = 0;
  MPI_Wait(&request, &status);
  MPI_Test_cancelled(&status, &flag);
  return flag != 0;
}

MPI_Request send_on(const Bytes& data, int tag, decltype(&MPI_Isend) start = MPI_Isend) {
  MPI_Request request = MPI_REQUEST_NULL;
  start(data.data(), static_cast<int>(data.size()), MPI_BYTE, next_rank(), tag, MPI_COMM_WORLD, &request);
  return request;
}

Bytes receive(int size, int tag) {
  Bytes data(static_cast<std::size_t>(size));
  MPI_Recv(data.data(), size, MPI_BYTE, previous_rank(), tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  return data;
}

TEST(PointToPoint, EverySizeArrivesWhetherOrNotItsReceiveIsPosted) {
  for (const int size : kSizes) {
    for (const auto start : {MPI_Isend, MPI_Issend}) {
      const Bytes out = bytes_of(size, world_rank());
      const Bytes expected = bytes_of(size, previous_rank());
      Bytes in(out.size());
      std::array<MPI_Request, 3> requests{};
      MPI_Irecv(in.data(), size, MPI_BYTE, previous_rank(), 1, MPI_COMM_WORLD, requests.data());
      MPI_Barrier(MPI_COMM_WORLD);
      requests[1] = send_on(out, 1, start);
      requests[2] = send_on(out, 2, start);
      MPI_Status status;
      MPI_Probe(previous_rank(), 2, MPI_COMM_WORLD, &status);
      EXPECT_EQ(count_in(status), size);
      EXPECT_TRUE(receive(size, 2) == expected) << size;
      MPI_Waitall(3, requests.data(), MPI_STATUSES_IGNORE);
      EXPECT_TRUE(in == expected) << size;
    }
  }
}

TEST(PointToPoint, ScatteredDataMeetsContiguousDataAtEverySize) {
  for (const int size : kSizes) {
    MPI_Datatype every_other = MPI_DATATYPE_NULL;
    MPI_Type_vector(size, 1, 2, MPI_BYTE, &every_other);
    MPI_Type_commit(&every_other);
    const Bytes out = bytes_of(size, 5);
    Bytes spread(out.size() * 2);
    Bytes back(out.size());
    MPI_Sendrecv(out.data(), size, MPI_BYTE, next_rank(), 0, spread.data(), 1, every_other, previous_rank(), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv_replace(spread.data(), 1, every_other, next_rank(), 0, previous_rank(), 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    MPI_Sendrecv(spread.data(), 1, every_other, next_rank(), 0, back.data(), size, MPI_BYTE, previous_rank(), 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_TRUE(back == out) << size;
    MPI_Type_free(&every_other);
  }
}

// All ranks draw the same plan: many more bytes than the links and the credit hold, to random ranks.
TEST(PointToPoint, RandomTrafficKeepsEachSendersOrder) {
  struct Planned {
    int from, to, size;
  };
  std::mt19937 random(7);
  const auto below = [&](int bound) { return static_cast<int>(random() % static_cast<unsigned>(bound)); };
  std::vector<Planned> plan(1500);
  for (Planned& message : plan) message = {below(world_size()), below(world_size()), below(1 << below(18))};

  std::vector<Bytes> sent;
  std::vector<MPI_Request> requests;
  for (int tag = 0; tag < std::ssize(plan); ++tag) {
    if (plan[tag].from != world_rank()) continue;
    const Bytes& data = sent.emplace_back(bytes_of(plan[tag].size, tag));
    MPI_Isend(data.data(), plan[tag].size, MPI_BYTE, plan[tag].to, tag, MPI_COMM_WORLD, &requests.emplace_back());
  }
  std::vector<int> last_tag(static_cast<std::size_t>(world_size()), -1);
  for (const Planned& message : plan) {
    if (message.to != world_rank()) continue;
    Bytes data(1 << 17);
    MPI_Status status;
    MPI_Recv(data.data(), 1 << 17, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &status);
    data.resize(static_cast<std::size_t>(count_in(status)));
    ASSERT_EQ(status.MPI_SOURCE, plan[status.MPI_TAG].from);
    ASSERT_GT(status.MPI_TAG, std::exchange(last_tag[status.MPI_SOURCE], status.MPI_TAG));
    ASSERT_TRUE(data == bytes_of(plan[status.MPI_TAG].size, status.MPI_TAG));
  }
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

TEST(PointToPoint, TruncationFillsTheBufferAndNoMore) {
  const ReturnErrors return_errors;
  for (const int size : kSizes) {
    const Bytes out = bytes_of(size + 1, 3);
    MPI_Request sent = send_on(out, 0);
    Bytes in(out.size());
    const int code = MPI_Recv(in.data(), size, MPI_BYTE, previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    EXPECT_EQ(class_of(code), MPI_ERR_TRUNCATE);
    EXPECT_EQ(in.back(), 0);
    in.pop_back();
    EXPECT_TRUE(in == bytes_of(size, 3)) << size;
    EXPECT_EQ(MPI_Wait(&sent, MPI_STATUS_IGNORE), MPI_SUCCESS);
  }
}

TEST(PointToPoint, SynchronousSendWaitsForItsReceive) {
  const Bytes out = bytes_of(8, 0);
  MPI_Request sent = send_on(out, 0, MPI_Issend);
  MPI_Probe(previous_rank(), 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  int is_done = 0;
  MPI_Test(&sent, &is_done, MPI_STATUS_IGNORE);
  EXPECT_EQ(is_done, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(receive(8, 0), out);
  MPI_Wait(&sent, MPI_STATUS_IGNORE);
}

TEST(PointToPoint, CancelledOperationsLeaveNoTrace) {
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(nullptr, 0, MPI_BYTE, MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &request);
  MPI_Cancel(&request);
  EXPECT_TRUE(was_cancelled(request));
  MPI_Barrier(MPI_COMM_WORLD);
  for (const int size : {8, 20000, 1000000}) {
    const Bytes out = bytes_of(size, 0);
    request = send_on(out, 9, MPI_Issend);
    MPI_Cancel(&request);
    EXPECT_TRUE(was_cancelled(request)) << size;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  int found = 0;
  MPI_Iprobe(MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
  EXPECT_EQ(found, 0);
}

TEST(PointToPoint, MatchedProbeKeepsItsMessageFromOtherReceives) {
  const std::array out{bytes_of(100000, 1), bytes_of(100000, 2)};
  std::array sent{send_on(out[0], 0), send_on(out[1], 0)};
  MPI_Message message = MPI_MESSAGE_NULL;
  MPI_Mprobe(previous_rank(), 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
  EXPECT_TRUE(receive(100000, 0) == out[1]);
  Bytes in(100000);
  MPI_Mrecv(in.data(), 100000, MPI_BYTE, &message, MPI_STATUS_IGNORE);
  EXPECT_TRUE(in == out[0]);
  MPI_Waitall(2, sent.data(), MPI_STATUSES_IGNORE);
}

TEST(PointToPoint, PersistentRequestsCarryEachRoundsData) {
  int out = 0;
  int in = -1;
  std::array<MPI_Request, 2> requests{};
  MPI_Send_init(&out, 1, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, requests.data());
  MPI_Recv_init(&in, 1, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, &requests[1]);
  for (; out < 5; ++out) {
    MPI_Startall(2, requests.data());
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    EXPECT_EQ(in, out);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST(PointToPoint, BufferedSendReturnsBeforeItsReceiveAndRefusesWhatDoesNotFit) {
  constexpr int kSize = 500000;
  const ReturnErrors return_errors;
  Bytes buffer(kSize + MPI_BSEND_OVERHEAD);
  MPI_Buffer_attach(buffer.data(), static_cast<int>(buffer.size()));
  EXPECT_EQ(MPI_Bsend(bytes_of(kSize, 4).data(), kSize, MPI_BYTE, next_rank(), 0, MPI_COMM_WORLD), MPI_SUCCESS);
  EXPECT_EQ(
      class_of(MPI_Bsend(Bytes(std::size_t{2} * kSize).data(), kSize, MPI_INT16_T, next_rank(), 0, MPI_COMM_WORLD)),
      MPI_ERR_BUFFER);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(receive(kSize, 0) == bytes_of(kSize, 4));
  void* detached = nullptr;
  int size = 0;
  MPI_Buffer_detach(static_cast<void*>(&detached), &size);
  EXPECT_EQ(detached, buffer.data());
}

TEST(PointToPoint, PartitionsArriveInAnyOrderAndInOtherSizes) {
  std::vector<int> out(6000);
  std::vector<int> in(6000);
  std::array<MPI_Request, 2> requests{};
  MPI_Psend_init(out.data(), 6, 1000, MPI_INT, next_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, requests.data());
  MPI_Precv_init(in.data(), 4, 1500, MPI_INT, previous_rank(), 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
  for (int round = 0; round < 3; ++round) {
    std::iota(out.begin(), out.end(), round);
    MPI_Startall(2, requests.data());
    MPI_Pready_range(4, 5, requests[0]);
    for (const int partition : {2, 0, 3, 1}) MPI_Pready(partition, requests[0]);
    for (int has_arrived = 0; has_arrived == 0;) MPI_Parrived(requests[1], 3, &has_arrived);
    EXPECT_EQ(in.back(), out.back());
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
    EXPECT_TRUE(in == out);
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

// Each round's memory may get the address, and the place in the transport's list, of the one before.
TEST(PointToPoint, AllocatedMemoryIsNeverMistakenForWhatWasFreed) {
  for (int round = 0; round < 6; ++round) {
    const int size = round % 3 == 0 ? 40000 : 300000;
    std::uint8_t* out = nullptr;
    std::uint8_t* in = nullptr;
    MPI_Alloc_mem(size + round, MPI_INFO_NULL, static_cast<void*>(&out));
    MPI_Alloc_mem(size, MPI_INFO_NULL, static_cast<void*>(&in));
    const Bytes data = bytes_of(size, round);
    std::ranges::copy(data, out + round);
    MPI_Sendrecv(out + round, size, MPI_BYTE, next_rank(), 0, in, size, MPI_BYTE, previous_rank(), 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    EXPECT_TRUE(std::equal(data.begin(), data.end(), in)) << round;
    MPI_Free_mem(in);
    MPI_Free_mem(out);
  }
}

// Often enough for the buffers to move onto huge pages meanwhile.
TEST(PointToPoint, ReusedLargeBuffersKeepTheirContents) {
  constexpr int kSize = 5 << 20;
  Bytes out(kSize);
  Bytes in(kSize);
  for (int round = 1; round <= 12; ++round) {
    std::memset(out.data(), round, kSize);
    MPI_Request received = MPI_REQUEST_NULL;
    MPI_Irecv(in.data(), kSize, MPI_BYTE, previous_rank(), 0, MPI_COMM_WORLD, &received);
    MPI_Send(out.data(), kSize, MPI_BYTE, next_rank(), 0, MPI_COMM_WORLD);
    MPI_Wait(&received, MPI_STATUS_IGNORE);
    ASSERT_TRUE(in == out && in.back() == round) << round;
  }
}

// The receiver asks for the data and then stays away, so a send that had only lent its buffer must not yet be complete.
TEST(PointToPoint, BufferMayBeOverwrittenAsSoonAsItsSendIsComplete) {
  constexpr int kBytes = 1 << 20;
  if (world_size() == 1) GTEST_SKIP() << "it needs two ranks";
  for (int round = 0; round < 5 && world_rank() < 2; ++round) {
    Bytes data = bytes_of(kBytes, world_rank() == 0 ? round : -1);
    if (world_rank() == 0) {
      MPI_Send(data.data(), kBytes, MPI_BYTE, 1, round, MPI_COMM_WORLD);
      std::ranges::fill(data, 0);
      continue;
    }
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Probe(0, round, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Irecv(data.data(), kBytes, MPI_BYTE, 0, round, MPI_COMM_WORLD, &request);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT_TRUE(data == bytes_of(kBytes, round)) << round;
  }
}

TEST(PointToPoint, FreedSendStillArrives) {
  const Bytes out = bytes_of(1000000, 6);
  MPI_Request sent = send_on(out, 0);
  MPI_Request_free(&sent);
  EXPECT_TRUE(receive(1000000, 0) == out);
  MPI_Barrier(MPI_COMM_WORLD);
}

}  // namespace
}  // namespace tessera::testing
