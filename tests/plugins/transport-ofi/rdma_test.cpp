// Two ranks, between which RDMA is the only way.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <thread>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

constexpr int kBytes = 1 << 20;
// Less than any message that waits for its receive, so that only the origin's own get or put is counted as a copy.
constexpr int kAccessBytes = 32 << 10;

class Pages {
 public:
  Pages() : data_(map(nullptr, 0)) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages() { munmap(data_, kBytes); }

  char* data() const { return data_; }
  // Other pages at the same address.
  void map_again() const { ASSERT_EQ(map(data_, MAP_FIXED), data_); }
  void fill(char value) const { std::fill_n(data_, kBytes, value); }
  bool start_with(int bytes, char value) const { return std::count(data_, data_ + bytes, value) == bytes; }

 private:
  static char* map(void* address, int flags) {
    return static_cast<char*>(
        mmap(address, kBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0));
  }

  char* data_;
};

// A child that shares the parent's pages, until either writes, for as long as this stands.
class Child {
 public:
  Child() {
    EXPECT_EQ(pipe(pipe_.data()), 0);
    std::fflush(nullptr);
    id_ = fork();
    close(pipe_[id_ == 0 ? 1 : 0]);
    char none = 0;
    if (id_ == 0) _exit(static_cast<int>(read(pipe_[0], &none, 1)));
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    close(pipe_[1]);
    int status = -1;
    waitpid(id_, &status, 0);
    EXPECT_EQ(status, 0);
  }

 private:
  std::array<int, 2> pipe_{};
  pid_t id_;
};

class Rdma : public ::testing::Test {
 protected:
  // From rank 0's pages to rank 1's.
  void expect_message(char value) {
    if (is_origin) {
      local.fill(value);
      MPI_Send(local.data(), kBytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    } else {
      MPI_Recv(local.data(), kBytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      EXPECT_TRUE(local.start_with(kBytes, value));
    }
  }

  // Each rank gets what the other has stored in `exposed`, and then puts something else there.
  void expect_accesses(MPI_Win window, MPI_Aint start, int bytes, char value) {
    exposed.fill(value);
    MPI_Win_fence(0, window);
    MPI_Get(local.data(), bytes, MPI_BYTE, other, start, bytes, MPI_BYTE, window);
    MPI_Win_fence(0, window);
    EXPECT_TRUE(local.start_with(bytes, value));
    local.fill(++value);
    MPI_Put(local.data(), bytes, MPI_BYTE, other, start, bytes, MPI_BYTE, window);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
    EXPECT_TRUE(exposed.start_with(bytes, value));
  }

  MPI_Win expose() const {
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(exposed.data(), kBytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    return window;
  }

  const bool is_origin = world_rank() == 0;
  const int other = 1 - world_rank();
  Pages local;
  Pages exposed;
};

TEST_F(Rdma, ALargeMessageIsReadFromItsSendersBuffer) {
  const Counter copies("single_copies");
  expect_message(1);
  EXPECT_EQ(copies.read(), is_origin ? 0U : 1U);
}

TEST_F(Rdma, TheOriginItselfGetsAndPuts) {
  MPI_Win window = expose();
  const Counter copies("single_copies");
  expect_accesses(window, 0, kAccessBytes, 1);
  EXPECT_EQ(copies.read(), 2U);
  MPI_Win_free(&window);
}

TEST_F(Rdma, APutWaitsForItsLock) {
  MPI_Win window = expose();
  local.fill(1);
  if (!is_origin) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  if (is_origin) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Put(local.data(), kAccessBytes, MPI_BYTE, 1, 0, kAccessBytes, MPI_BYTE, window);
  }
  for (int round = 0; round < 10; ++round) MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(exposed.start_with(kBytes, 0));
  MPI_Win_unlock(1, window);
  MPI_Win_free(&window);
  EXPECT_TRUE(exposed.start_with(kAccessBytes, is_origin ? 0 : 1));
}

// Whoever has the lock must find the whole of somebody's put.
TEST_F(Rdma, AnUnlockDoesNotOvertakeAPut) {
  MPI_Win window = expose();
  for (int round = 0; round < 20; ++round) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Get(local.data(), kBytes, MPI_BYTE, 1, 0, kBytes, MPI_BYTE, window);
    MPI_Win_flush(1, window);
    EXPECT_TRUE(local.start_with(kBytes, local.data()[0]));
    local.fill(static_cast<char>(local.data()[0] + 1));
    MPI_Put(local.data(), kBytes, MPI_BYTE, 1, 0, kBytes, MPI_BYTE, window);
    MPI_Win_unlock(1, window);
  }
  MPI_Win_free(&window);
  EXPECT_TRUE(exposed.start_with(kBytes, is_origin ? 0 : 40));
}

TEST_F(Rdma, ABufferThatIsMappedAgainGivesItsNewData) {
  for (char round = 1; round < 8; round += 2) {
    expect_message(round);
    MPI_Win window = expose();
    expect_accesses(window, 0, kBytes, round);
    local.map_again();
    expect_accesses(window, 0, kBytes, static_cast<char>(-round));
    MPI_Win_free(&window);
    local.map_again();
    exposed.map_again();
  }
}

TEST_F(Rdma, MemoryThatIsAttachedAgainGivesItsNewData) {
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  std::array<MPI_Aint, 2> starts{};
  MPI_Get_address(exposed.data(), &starts[world_rank()]);
  MPI_Allgather(MPI_IN_PLACE, 1, MPI_AINT, starts.data(), 1, MPI_AINT, MPI_COMM_WORLD);
  const Counter copies("single_copies");
  for (char round = 1; round < 8; round += 2) {
    MPI_Win_attach(window, exposed.data(), kBytes);
    expect_accesses(window, starts[other], kBytes, round);
    MPI_Win_detach(window, exposed.data());
    exposed.map_again();
  }
  EXPECT_EQ(copies.read(), 8U);
  MPI_Win_free(&window);
}

// The window stays registered across the fork, and the parent then writes to its pages.
TEST_F(Rdma, AParentKeepsItsMemoryAfterAFork) {
  MPI_Win window = expose();
  expect_message(1);
  expect_accesses(window, 0, kBytes, 1);
  {
    const Child child;
    expect_message(3);
    expect_accesses(window, 0, kBytes, 3);
  }
  expect_message(5);
  expect_accesses(window, 0, kBytes, 5);
  MPI_Win_free(&window);
}

// One that polled would use all the time that the system gave it.
TEST_F(Rdma, ARankThatWaitsSleeps) {
  expect_message(1);
  const std::clock_t before = std::clock();
  if (is_origin) std::this_thread::sleep_for(std::chrono::seconds(1));
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 4);
}

TEST_F(Rdma, LibfabricLeavesTheProgramItsSignalsAndVariables) {
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    EXPECT_TRUE(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) << "signal " << signal;
  }
  EXPECT_EQ(std::getenv("FI_MR_CACHE_MONITOR"), nullptr);
}

}  // namespace
}  // namespace tessera::testing
