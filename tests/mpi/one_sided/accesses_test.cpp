#include <array>
#include <chrono>
#include <numeric>
#include <random>
#include <thread>

#include "tests/mpi/one_sided/test_window.hpp"

namespace tessera::testing {
namespace {

using Accesses = WindowTest;
using Values = std::vector<TestWindow::Value>;

enum class Sync { fence, groups, exclusive_lock, lock_all };

MPI_Group group_of(int rank) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group one = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &world);
  MPI_Group_incl(world, 1, &rank, &one);
  MPI_Group_free(&world);
  return one;
}

template <class Body>
void in_epoch(Sync sync, MPI_Win window, int origin, int target, const Body& body) {
  if (sync == Sync::fence) {
    MPI_Win_fence(MPI_MODE_NOPRECEDE, window);
    body();
    MPI_Win_fence(0, window);
  } else if (sync == Sync::groups) {
    MPI_Group origins = group_of(origin);
    MPI_Group targets = group_of(target);
    MPI_Win_post(origins, 0, window);
    MPI_Win_start(targets, 0, window);
    body();
    MPI_Win_complete(window);
    MPI_Win_wait(window);
    MPI_Group_free(&origins);
    MPI_Group_free(&targets);
  } else {
    MPI_Barrier(MPI_COMM_WORLD);
    sync == Sync::lock_all ? MPI_Win_lock_all(0, window) : MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window);
    body();
    sync == Sync::lock_all ? MPI_Win_unlock_all(window) : MPI_Win_unlock(target, window);
    MPI_Barrier(MPI_COMM_WORLD);
  }
}

// `count` integers, `stride` apart. A listed type is too long a description to travel in a batch.
class Strided {
 public:
  Strided(int count, int stride, bool is_listed) {
    std::vector<int> places(count);
    for (int i = 0; i < count; ++i) places[i] = index(i, stride, is_listed);
    MPI_Type_create_indexed_block(count, 1, places.data(), MPI_INT64_T, &type_);
    MPI_Type_commit(&type_);
  }
  Strided(const Strided&) = delete;
  Strided& operator=(const Strided&) = delete;
  ~Strided() { MPI_Type_free(&type_); }

  static int index(int i, int stride, bool is_listed) { return i * stride + (is_listed ? i * i % 7 % stride : 0); }
  operator MPI_Datatype() const { return type_; }

 private:
  MPI_Datatype type_ = MPI_DATATYPE_NULL;
};

// Every rank does the same to the next, so one model stands for all the windows.
TEST_P(Accesses, RandomOnesAgreeWithAModel) {
  constexpr int kCount = 40'000;
  const TestWindow window(GetParam(), kCount);
  Values model(kCount);
  std::mt19937 random(7);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };

  for (int round = 0; round < 120 && !HasFailure(); ++round) {
    const int count = below(std::array{3, 40, 1500, 10'000}[below(4)]);
    const int stride = 1 + below(2) * below(3);
    const int own_stride = 1 + below(2);
    const bool is_listed = below(2) == 0;
    const int first = below(kCount - count * stride);
    const int kind = below(4);
    const bool has_request = below(2) == 0;
    const auto sync = static_cast<Sync>(below(4));

    Values sent(static_cast<std::size_t>(count) * own_stride);
    std::generate(sent.begin(), sent.end(), [&] { return below(1000); });
    Values fetched(sent.size(), -1);
    Values expected = fetched;
    for (std::size_t i = 0; i < static_cast<std::size_t>(count); ++i) {
      Value& there = model[first + Strided::index(static_cast<int>(i), stride, is_listed)];
      if (kind % 2 == 1) expected[i * own_stride] = there;
      if (kind != 1) there = (kind == 0 ? 0 : there) + sent[i * own_stride];
    }

    in_epoch(sync, window, previous, next, [&] {
      const Strided here(count, own_stride, false);
      const Strided there(count, stride, is_listed);
      const MPI_Aint at = window.at(next, first);
      if (!has_request || sync < Sync::exclusive_lock) {
        if (kind == 0) MPI_Put(sent.data(), 1, here, next, at, 1, there, window);
        if (kind == 1) MPI_Get(fetched.data(), 1, here, next, at, 1, there, window);
        if (kind == 2) MPI_Accumulate(sent.data(), 1, here, next, at, 1, there, MPI_SUM, window);
        if (kind == 3)
          MPI_Get_accumulate(sent.data(), 1, here, fetched.data(), 1, here, next, at, 1, there, MPI_SUM, window);
        return;
      }
      MPI_Request request = MPI_REQUEST_NULL;
      if (kind == 0) MPI_Rput(sent.data(), 1, here, next, at, 1, there, window, &request);
      if (kind == 1) MPI_Rget(fetched.data(), 1, here, next, at, 1, there, window, &request);
      if (kind == 2) MPI_Raccumulate(sent.data(), 1, here, next, at, 1, there, MPI_SUM, window, &request);
      if (kind == 3) {
        MPI_Rget_accumulate(sent.data(), 1, here, fetched.data(), 1, here, next, at, 1, there, MPI_SUM, window,
                            &request);
      }
      MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
      std::fill(sent.begin(), sent.end(), -1);
      EXPECT_TRUE(fetched == expected) << "round " << round;
    });
    EXPECT_TRUE(fetched == expected) << "round " << round;
    EXPECT_TRUE(std::equal(model.begin(), model.end(), window.data())) << "round " << round;
  }
}

TEST_P(Accesses, ThousandsOfSmallOnesInOneEpochAllArrive) {
  constexpr int kCount = 5000;
  const TestWindow window(GetParam(), kCount);
  Values sent(kCount);
  std::iota(sent.begin(), sent.end(), 1);
  Values fetched(kCount);
  in_epoch(Sync::fence, window, previous, next, [&] {
    for (int i = 0; i < kCount; ++i)
      MPI_Put(&sent[i], 1, MPI_INT64_T, next, window.at(next, i), 1, MPI_INT64_T, window);
  });
  in_epoch(Sync::lock_all, window, previous, next, [&] {
    for (int i = 0; i < kCount; ++i)
      MPI_Get(&fetched[i], 1, MPI_INT64_T, next, window.at(next, i), 1, MPI_INT64_T, window);
  });
  EXPECT_TRUE(fetched == sent);
}

// The owner, the ranks that do it themselves and those that need an active message all meet here.
TEST_P(Accesses, NoUpdateOfOneCounterIsLost) {
  constexpr int kRounds = 300;
  const TestWindow window(GetParam(), 3);
  const Strided both_ends(2, 2, false);
  const std::array<Value, 2> ones{1, 1};
  in_epoch(Sync::lock_all, window, 0, 0, [&] {
    Value last = -1;
    for (int round = 0; round < kRounds; ++round) {
      Value before = 0;
      MPI_Fetch_and_op(ones.data(), &before, MPI_INT64_T, 0, window.at(0, 0), MPI_SUM, window);
      MPI_Win_flush(0, window);
      EXPECT_GT(before, last);
      last = before;
      MPI_Accumulate(ones.data(), 2, MPI_INT64_T, 0, window.at(0, 0), 1, both_ends, MPI_SUM, window);
      for (Value seen = 0, guess = -1; seen != guess;) {
        guess = seen;
        const Value raised = guess + 1;
        MPI_Compare_and_swap(&raised, &guess, &seen, MPI_INT64_T, 0, window.at(0, 1), window);
        MPI_Win_flush(0, window);
      }
    }
  });
  const Value total = Value{kRounds} * size;
  EXPECT_TRUE(rank != 0 || Values(window.data(), window.data() + 3) == (Values{2 * total, total, total}));
}

TEST_P(Accesses, AnExclusiveLockKeepsAllOthersOut) {
  constexpr int kRounds = 100;
  const TestWindow window(GetParam(), 2);
  for (int round = 0; round < 2 * kRounds; ++round) {
    const bool writes = round % 2 == rank % 2;
    std::array<Value, 2> pair{};
    MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window);
    MPI_Get(pair.data(), 2, MPI_INT64_T, 0, window.at(0, 0), 2, MPI_INT64_T, window);
    MPI_Win_flush(0, window);
    EXPECT_EQ(pair[0], pair[1]);
    for (int i = 0; writes && i < 2; ++i) {
      MPI_Put(&++pair[i], 1, MPI_INT64_T, 0, window.at(0, i), 1, MPI_INT64_T, window);
      MPI_Win_flush(0, window);
    }
    MPI_Win_unlock(0, window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(window.data()[1], rank == 0 ? kRounds * size : 0);
}

// The unified memory model lets a target poll a location that is being updated, which C++ calls a race.
template <class Value>
__attribute__((no_sanitize("thread"))) Value peek(const volatile Value& location) {
  return location;
}

TEST_P(Accesses, ATargetThatCallsNoMpiIsStillReached) {
  const TestWindow window(GetParam(), 3);
  if (rank == 0) {
    while (peek(window.data()[2]) < size - 1) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return;
  }
  const Strided both_ends(2, 2, false);
  const std::array<Value, 2> ones{1, 1};
  Value fetched = -1;
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Get(&fetched, 1, MPI_INT64_T, 0, window.at(0, 1), 1, MPI_INT64_T, window);
  MPI_Win_flush(0, window);
  EXPECT_EQ(fetched, 0);
  MPI_Accumulate(ones.data(), 2, MPI_INT64_T, 0, window.at(0, 0), 1, both_ends, MPI_SUM, window);
  MPI_Win_unlock(0, window);
}

TEST(AllocatedWindow, PutAndGetTouchExactlyTheirBytesAtAnyAlignment) {
  constexpr int kRoom = 10'000;
  using Bytes = std::vector<unsigned char>;
  std::mt19937 random(1);
  Bytes source(kRoom);
  std::ranges::generate(source, [&] { return static_cast<unsigned char>(random() | 1); });
  unsigned char* exposed = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(kRoom, 1, MPI_INFO_NULL, MPI_COMM_SELF, static_cast<void*>(&exposed), &window);
  MPI_Win_lock_all(0, window);
  for (int turn = 0; turn < 1000; ++turn) {
    const auto bytes = static_cast<int>(random() % (kRoom - 128));
    const auto here = static_cast<int>(random() % 128);
    const auto there = static_cast<int>(random() % 128);
    const auto only_at = [&](int offset) {
      Bytes expected(kRoom);
      std::copy_n(&source[here], bytes, &expected[offset]);
      return expected;
    };
    std::fill_n(exposed, kRoom, 0);
    MPI_Put(&source[here], bytes, MPI_BYTE, 0, there, bytes, MPI_BYTE, window);
    MPI_Win_flush(0, window);
    EXPECT_EQ(Bytes(exposed, exposed + kRoom), only_at(there));
    Bytes fetched(kRoom);
    MPI_Get(&fetched[here], bytes, MPI_BYTE, 0, there, bytes, MPI_BYTE, window);
    MPI_Win_flush(0, window);
    EXPECT_EQ(fetched, only_at(here));
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
}

INSTANTIATE_TEST_SUITE_P(Of, Accesses, all_memories());

TEST(SharedWindow, PartsLieSideBySideAndTakeLoadsAndStores) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  const int rank = rank_in(node);
  int* mine = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, node, static_cast<void*>(&mine), &window);
  *mine = rank + 100;
  MPI_Win_fence(0, window);
  for (int other = 0; other < size_of(node); ++other) {
    MPI_Aint bytes = 0;
    int unit = 0;
    int* theirs = nullptr;
    MPI_Win_shared_query(window, other, &bytes, &unit, static_cast<void*>(&theirs));
    EXPECT_EQ(bytes, MPI_Aint{sizeof(int)});
    EXPECT_EQ(theirs, mine - rank + other);
    EXPECT_EQ(*theirs, other + 100);
  }
  MPI_Win_free(&window);
  MPI_Comm_free(&node);
}

TEST(SharedQuery, TheNullRankIsTheLowestWithMemoryEvenIfItIsNotMapped) {
  std::vector<char> part(16 + world_rank());
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(part.data(), std::ssize(part), 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Aint bytes = -1;
  int unit = 0;
  char* base = nullptr;
  MPI_Win_shared_query(window, MPI_PROC_NULL, &bytes, &unit, static_cast<void*>(&base));
  EXPECT_EQ(bytes, world_rank() == 0 ? 16 : 0);
  MPI_Win_free(&window);
}

}  // namespace
}  // namespace tessera::testing
