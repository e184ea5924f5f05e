// The collective calls as programs make them. Every rank draws the same random numbers.
#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <random>
#include <thread>

#include "tests/mpi/collectives/reference.hpp"
#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

template <Word (*kCombine)(Word, Word)>
void apply(void* in, void* inout, int* count, MPI_Datatype* type) {  // NOLINT(readability-non-const-parameter)
  MPI_Aint lb = 0;
  MPI_Aint extent = 0;
  MPI_Type_get_extent(*type, &lb, &extent);
  const MPI_Aint stride = extent / 8;
  for (MPI_Aint i = 0; i < *count * stride; i += stride) {
    static_cast<Word*>(inout)[i] = kCombine(static_cast<Word*>(in)[i], static_cast<Word*>(inout)[i]);
  }
}

enum class Form { blocking, nonblocking, persistent };

// Makes a call in the form that was drawn, as in CALL(Bcast, Ibcast, buffer, count, type, root).
#define CALL(name, nonblocking_name, ...)                                                 \
  call([&] { MPI_##name(__VA_ARGS__, comm); },                                            \
       [&](MPI_Request* request) { MPI_##nonblocking_name(__VA_ARGS__, comm, request); }, \
       [&](MPI_Request* request) { MPI_##name##_init(__VA_ARGS__, comm, MPI_INFO_NULL, request); })

class Calls : public ::testing::Test {
 protected:
  Calls() {
    for (int gaps = 0; gaps < 2; ++gaps) {
      MPI_Type_create_resized(MPI_UINT64_T, 0, MPI_Aint{8} * (gaps + 1), &types_[gaps]);
      MPI_Type_commit(&types_[gaps]);
    }
    MPI_Op_create(apply<tangle>, 0, &tangling);
    MPI_Op_create(apply<compose>, 0, &composing);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  }
  ~Calls() override {
    for (MPI_Datatype& each : types_) MPI_Type_free(&each);
    MPI_Op_free(&tangling);
    MPI_Op_free(&composing);
    MPI_Comm_free(&comm);
  }

  int below(int limit) { return static_cast<int>(random_() % limit); }

  // The sizes reach from nothing, over what fits a cache line, to several slots of shared memory.
  bool draw() {
    constexpr std::array kLimits{2, 8, 8, 100, 1500, 9000};
    count = below(++draws_ % 16 == 0 ? 200'000 / size : kLimits[below(kLimits.size())]);
    stride = 1 + below(2);
    type = types_[stride - 1];
    root = below(size);
    in_place = below(2) == 0;
    form_ = std::array{Form::blocking, Form::blocking, Form::nonblocking, Form::persistent}[below(4)];
    counts.clear();
    firsts.assign(1, 0);
    for (int other = 0; other < size; ++other) {
      counts.push_back(below(4) == 0 ? 0 : below(count + 1));
      firsts.push_back(firsts.back() + counts.back());
    }
    return draws_ <= 64 && !HasFailure();
  }

  template <class Blocking, class Nonblocking, class Persistent>
  void call(const Blocking& blocking, const Nonblocking& nonblocking, const Persistent& persistent) const {
    if (form_ == Form::blocking) return blocking();
    MPI_Request request = MPI_REQUEST_NULL;
    if (form_ == Form::nonblocking) {
      nonblocking(&request);
    } else {
      persistent(&request);
      MPI_Start(&request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    if (form_ == Form::persistent) MPI_Request_free(&request);
  }

  void open_shm() const {
    for (int i = 0; i < 10; ++i) MPI_Barrier(comm);
  }

  Spaced blank(int words) const { return {words, stride}; }
  Spaced block(int words, int from) const { return blank(words).fill_block(0, words, from, 0); }
  Spaced all_blocks() const {
    Spaced all = blank(size * count);
    for (int from = 0; from < size; ++from) all.fill_block(std::int64_t{from} * count, count, from, 0);
    return all;
  }
  Spaced all_uneven_blocks() const {
    Spaced all = blank(firsts.back());
    for (int from = 0; from < size; ++from) all.fill_block(firsts[from], counts[from], from, 0);
    return all;
  }
  static void* unless(bool is_in_place, Spaced& words) { return is_in_place ? MPI_IN_PLACE : words.data(); }

  const int rank = world_rank();
  const int size = world_size();
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Op tangling = MPI_OP_NULL;
  MPI_Op composing = MPI_OP_NULL;
  MPI_Datatype type = MPI_DATATYPE_NULL;
  int count = 0;
  int stride = 1;
  int root = 0;
  bool in_place = false;
  std::vector<int> counts;
  std::vector<int> firsts;

 private:
  std::mt19937 random_{static_cast<unsigned>(world_size())};
  std::array<MPI_Datatype, 2> types_{};
  Form form_ = Form::blocking;
  int draws_ = 0;
};

TEST_F(Calls, BcastGatherAndScatterMoveEveryBlock) {
  while (draw()) {
    Spaced mine = block(count, rank);
    CALL(Bcast, Ibcast, mine.data(), count, type, root);
    EXPECT_TRUE(mine == block(count, root));

    const bool keeps = in_place && rank == root;
    mine = block(count, rank);
    Spaced all = blank(size * count).fill_block(std::int64_t{rank} * count, keeps ? count : 0, rank, 0);
    CALL(Gather, Igather, unless(keeps, mine), count, type, all.data(), count, type, root);
    EXPECT_TRUE(rank != root || all == all_blocks());

    if (!keeps) mine = blank(count);
    CALL(Scatter, Iscatter, all.data(), count, type, unless(keeps, mine), count, type, root);
    EXPECT_TRUE(mine == block(count, rank));

    all = blank(firsts.back()).fill_block(firsts[rank], keeps ? counts[rank] : 0, rank, 0);
    CALL(Gatherv, Igatherv, unless(keeps, mine), counts[rank], type, all.data(), counts.data(), firsts.data(), type,
         root);
    EXPECT_TRUE(rank != root || all == all_uneven_blocks());

    mine = blank(counts[rank]);
    CALL(Scatterv, Iscatterv, all.data(), counts.data(), firsts.data(), type, mine.data(), counts[rank], type, root);
    EXPECT_TRUE(mine == block(counts[rank], rank));
  }
}

TEST_F(Calls, AllgatherAndAlltoallMoveEveryBlock) {
  while (draw()) {
    Spaced mine = block(count, rank);
    Spaced all = blank(size * count).fill_block(std::int64_t{rank} * count, in_place ? count : 0, rank, 0);
    CALL(Allgather, Iallgather, unless(in_place, mine), count, type, all.data(), count, type);
    EXPECT_TRUE(all == all_blocks());

    all = blank(firsts.back()).fill_block(firsts[rank], in_place ? counts[rank] : 0, rank, 0);
    CALL(Allgatherv, Iallgatherv, unless(in_place, mine), counts[rank], type, all.data(), counts.data(), firsts.data(),
         type);
    EXPECT_TRUE(all == all_uneven_blocks());

    Spaced sent = blank(size * count);
    Spaced expected = sent;
    std::vector<int> starts;
    for (int other = 0; other < size; ++other) {
      starts.push_back(other * count);
      sent.fill_block(starts.back(), count, rank, other);
      expected.fill_block(starts.back(), count, other, rank);
    }
    all = in_place ? sent : blank(size * count);
    CALL(Alltoall, Ialltoall, unless(in_place, sent), count, type, all.data(), count, type);
    EXPECT_TRUE(all == expected);

    const std::vector<int> same(size, count);
    all = in_place ? sent : blank(size * count);
    CALL(Alltoallv, Ialltoallv, unless(in_place, sent), same.data(), starts.data(), type, all.data(), same.data(),
         starts.data(), type);
    EXPECT_TRUE(all == expected);
  }
}

TEST_F(Calls, ReductionsHaveTheSameBitsInEveryFormAndSize) {
  const auto reduced = [&](std::int64_t index) { return bracketed_over(size, index); };
  while (draw()) {
    Spaced in = block(count, rank);
    const Spaced expected = blank(count).fill(0, count, reduced);
    Spaced out = in_place ? in : blank(count);
    CALL(Allreduce, Iallreduce, unless(in_place, in), out.data(), count, type, tangling);
    EXPECT_TRUE(out == expected);

    out = in_place ? in : blank(count);
    CALL(Reduce, Ireduce, unless(in_place && rank == root, in), rank == root ? out.data() : nullptr, count, type,
         tangling, root);
    EXPECT_TRUE(rank != root || out == expected);

    in = block(firsts.back(), rank);
    out = in;
    CALL(Reduce_scatter, Ireduce_scatter, unless(in_place, in), out.data(), counts.data(), type, tangling);
    EXPECT_TRUE(out == in.fill(0, counts[rank], [&](std::int64_t index) { return reduced(firsts[rank] + index); }));
  }
}

TEST_F(Calls, AnOperationThatIsNotCommutativeKeepsTheOrderOfTheRanks) {
  while (draw()) {
    Spaced in = block(count, rank);
    const Spaced expected = blank(count).fill(0, count, [&](std::int64_t i) { return composed_over(size, i); });
    Spaced out = in;
    CALL(Allreduce, Iallreduce, unless(in_place, in), out.data(), count, type, composing);
    EXPECT_TRUE(out == expected);
    out = in;
    CALL(Reduce, Ireduce, unless(in_place && rank == root, in), out.data(), count, type, composing, root);
    EXPECT_TRUE(out == (rank == root ? expected : in));
  }
}

TEST_F(Calls, ScansCombineTheEarlierRanksInOrder) {
  while (draw()) {
    Spaced in = block(count, rank);
    Spaced out = in;
    CALL(Scan, Iscan, unless(in_place, in), out.data(), count, type, composing);
    EXPECT_TRUE(out == blank(count).fill(0, count, [&](std::int64_t i) { return composed_over(rank + 1, i); }));
    out = in;
    CALL(Exscan, Iexscan, unless(in_place, in), out.data(), count, type, composing);
    EXPECT_TRUE(out ==
                blank(count).fill(0, count, [&](std::int64_t i) { return composed_over(std::max(rank, 1), i); }));
  }
}

TEST_F(Calls, BetweenGroupsEachGetsTheOthersData) {
  if (size == 1) GTEST_SKIP();
  const int first_size = (size + 2) / 3;
  const bool is_first = rank < first_size;
  MPI_Comm group = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, is_first ? 0 : 1, 0, &group);
  MPI_Comm_free(&comm);
  MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, is_first ? first_size : 0, 0, &comm);
  const int me = rank_in(group);
  const int others = size - size_of(group);
  MPI_Comm_free(&group);

  while (draw()) {
    Spaced mine = block(count, me);
    Spaced out = blank(count);
    const Spaced reduced = blank(count).fill(0, count, [&](std::int64_t i) { return bracketed_over(others, i); });
    CALL(Allreduce, Iallreduce, mine.data(), out.data(), count, type, tangling);
    EXPECT_TRUE(out == reduced);

    Spaced all = blank(others * count);
    Spaced expected = all;
    for (int from = 0; from < others; ++from) expected.fill_block(std::int64_t{from} * count, count, from, 0);
    CALL(Allgather, Iallgather, mine.data(), count, type, all.data(), count, type);
    EXPECT_TRUE(all == expected);

    Spaced back = blank(others * count);
    CALL(Alltoall, Ialltoall, all.data(), count, type, back.data(), count, type);
    for (int from = 0; from < others; ++from) expected.fill_block(std::int64_t{from} * count, count, me, 0);
    EXPECT_TRUE(back == expected);

    const int sender = root % first_size;
    const int role = me == sender ? MPI_ROOT : MPI_PROC_NULL;
    CALL(Bcast, Ibcast, mine.data(), count, type, is_first ? role : sender);
    EXPECT_TRUE(mine == block(count, is_first ? me : sender));
  }
}

TEST_F(Calls, OnARingOfOneOrTwoEachDirectionKeepsItsBlock) {
  const int periodic = 1;
  MPI_Comm pair = MPI_COMM_NULL;
  MPI_Comm ring = MPI_COMM_NULL;
  MPI_Comm_split(comm, rank / 2, 0, &pair);
  const int length = size_of(pair);
  MPI_Cart_create(pair, 1, &length, &periodic, 0, &ring);
  const int other = length == 2 ? rank ^ 1 : rank;
  const std::array sent{2 * rank, 2 * rank + 1};
  std::array received{-1, -1};
  MPI_Neighbor_alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, ring);
  EXPECT_EQ(received, (std::array{2 * other + 1, 2 * other}));
  MPI_Comm_free(&ring);
  MPI_Comm_free(&pair);
}

TEST_F(Calls, PersistentOnesStartInAnyOrderAndMixWithOthers) {
  std::array<int, 2> values{};
  std::array<MPI_Request, 2> requests{};
  MPI_Allreduce_init(MPI_IN_PLACE, values.data(), 1, MPI_INT, MPI_SUM, comm, MPI_INFO_NULL, requests.data());
  MPI_Allreduce_init(MPI_IN_PLACE, &values[1], 1, MPI_INT, MPI_MAX, comm, MPI_INFO_NULL, &requests[1]);
  for (int round = 0; round < 20; ++round) {
    values = {round, rank + round};
    MPI_Start(&requests[rank % 2]);
    MPI_Barrier(comm);
    MPI_Start(&requests[1 - rank % 2]);
    MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    EXPECT_EQ(values, (std::array{round * size, size - 1 + round}));
  }
  for (MPI_Request& request : requests) MPI_Request_free(&request);
}

TEST_F(Calls, ARootThatRunsAheadOverwritesNothingUnread) {
  open_shm();
  for (const int words : {1, 50}) {
    if (rank != 0) std::this_thread::sleep_for(std::chrono::milliseconds(20));
    for (int round = 0; round < 200; ++round) {
      Spaced data = rank == 0 ? block(words, round) : blank(words);
      MPI_Bcast(data.data(), words, MPI_UINT64_T, 0, comm);
      ASSERT_TRUE(data == block(words, round));
    }
  }
}

// Two ranks change their way of reducing between these sizes.
TEST_F(Calls, SumsOfMegabytesAreRightInEveryElement) {
  open_shm();
  for (const int words : {150'001, 300'001}) {
    Words mine(words);
    Words expected(words);
    for (int i = 0; i < words; ++i) {
      mine[i] = static_cast<Word>(i) * (rank + 1);
      expected[i] = static_cast<Word>(i) * size * (size + 1) / 2;
    }
    Words sums(words);
    MPI_Allreduce(mine.data(), sums.data(), words, MPI_UINT64_T, MPI_SUM, comm);
    EXPECT_TRUE(sums == expected) << words;
    MPI_Allreduce(MPI_IN_PLACE, mine.data(), words, MPI_UINT64_T, MPI_SUM, comm);
    EXPECT_TRUE(mine == expected) << words;
  }
}

TEST_F(Calls, RanksSleepInABarrierAndStillReceive) {
  open_shm();
  Words large(1 << 16, rank);
  MPI_Request request = MPI_REQUEST_NULL;
  [[maybe_unused]] const std::clock_t before = std::clock();
  if (rank == 1) MPI_Irecv(large.data(), 1 << 16, MPI_UINT64_T, 0, 0, comm, &request);
  if (rank == 0 && size > 1) {
    std::this_thread::sleep_for(std::chrono::milliseconds(400));
    MPI_Ssend(large.data(), 1 << 16, MPI_UINT64_T, 1, 0, comm);
  }
  MPI_Barrier(comm);
#ifndef _WIN32  // There, clock() counts wall time.
  EXPECT_LT(std::clock() - before, CLOCKS_PER_SEC / 5);
#endif
  MPI_Wait(&request, MPI_STATUS_IGNORE);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  EXPECT_EQ(large.back(), static_cast<Word>(rank == 1 ? 0 : rank));
}

TEST_F(Calls, AWrongSizeInABroadcastIsAnErrorAndHarmsNoLaterCall) {
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  for (int round = 0; round < 10; ++round) {
    std::array<int, 40> data{};
    EXPECT_EQ(MPI_Bcast(data.data(), rank == 0 ? 40 : 1, MPI_INT, 0, comm) == MPI_SUCCESS, rank == 0);
    EXPECT_EQ(MPI_Bcast(data.data(), rank == 0 ? 1 : 40, MPI_INT, 0, comm) == MPI_SUCCESS, rank == 0);
    int sum = 1;
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, comm);
    EXPECT_EQ(sum, size);
  }
}

TEST_F(Calls, ASliceOfOneRanksSumDoesNotPassForTheOthersWhole) {
  MPI_Comm node = MPI_COMM_NULL;
  int sharers = 0;
  MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  MPI_Comm_size(node, &sharers);
  MPI_Comm_free(&node);
  if (size != 2 || sharers != 2) GTEST_SKIP() << "only two ranks in shared memory are sure to see each other's sizes";
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  open_shm();
  const int length = 1 << (17 + rank);
  Words words(length);
  const int result = MPI_Allreduce(MPI_IN_PLACE, words.data(), length, MPI_UINT64_T, MPI_SUM, comm);
  EXPECT_EQ(class_of(result), rank == 0 ? MPI_ERR_TRUNCATE : MPI_ERR_OTHER);
}

TEST_F(Calls, BadArgumentsGiveTheStandardsClasses) {
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  std::vector<float> one(size);
  std::vector<float> two(size);
  EXPECT_EQ(class_of(MPI_Bcast(one.data(), 1, MPI_FLOAT, size, comm)), MPI_ERR_ROOT);
  EXPECT_EQ(class_of(MPI_Bcast(one.data(), -1, MPI_FLOAT, 0, comm)), MPI_ERR_COUNT);
  EXPECT_EQ(class_of(MPI_Bcast(MPI_IN_PLACE, 1, MPI_FLOAT, 0, comm)), MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(MPI_Allreduce(one.data(), one.data(), 1, MPI_FLOAT, MPI_SUM, comm)), MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(MPI_Allreduce(one.data(), two.data(), 1, MPI_FLOAT, MPI_BAND, comm)), MPI_ERR_OP);
  EXPECT_EQ(class_of(MPI_Alltoall(one.data(), 1, MPI_FLOAT, one.data(), 1, MPI_FLOAT, comm)), MPI_ERR_BUFFER);
  EXPECT_EQ(class_of(MPI_Neighbor_allgather(one.data(), 1, MPI_FLOAT, two.data(), 1, MPI_FLOAT, comm)),
            MPI_ERR_TOPOLOGY);
}

}  // namespace
}  // namespace tessera::testing
