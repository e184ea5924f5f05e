// Counts what each algorithm really sends, and holds the model's formulas against that.
#include <gtest/gtest.h>

#include <bit>
#include <vector>

#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/selection/selection.hpp"
#include "tests/mpi/collectives/simulation.hpp"

namespace tessera::testing {
namespace {

using namespace mpi;
using namespace mpi::coll;

// Only sizes matter here, so all ranks use the same memory.
class Arguments {
 public:
  Arguments(int ranks, std::size_t bytes, bool has_blocks)
      : ranks_(ranks), bytes_(bytes), in_(has_blocks ? bytes * ranks : bytes), out_(in_.size()) {}

  Buffer one() const { return Buffer::contiguous(in_.data(), bytes_); }
  Buffer own() { return Buffer::contiguous(own_.emplace_back(bytes_).data(), bytes_); }
  Blocks sent() const { return Blocks::packed(in_.data(), bytes_); }
  Blocks received() const { return Blocks::packed(out_.data(), bytes_); }
  Shares shares() const { return {static_cast<std::int64_t>(bytes_), ranks_}; }
  Reduction reduction() {
    return {in_.data(), own_.emplace_back(bytes_).data(), static_cast<std::int64_t>(bytes_),
            Datatype::predefined(PredefinedType::byte), Operation::predefined(PredefinedOperation::bor)};
  }

 private:
  int ranks_;
  std::size_t bytes_;
  std::vector<char> in_;
  std::vector<char> out_;
  std::vector<std::vector<char>> own_;
};

using Start = Task (*)(const Team&, Arguments&);

struct Algorithm {
  const char* name;
  CostFunction model;
  bool has_blocks;
  int most_ranks;  // fewer where the whole job's work grows with their square
  Start start;
};

// clang-format off
constexpr Algorithm kAlgorithms[] = {
    {"barrier", cost_of_dissemination, false, 4096, [](const Team& t, Arguments&) { return dissemination_barrier(t); }},
    {"binomial_bcast", cost_of_binomial_bcast, false, 4096, [](const Team& t, Arguments& a) { return binomial_bcast(t, a.own(), 0); }},
    {"scatter_allgather_bcast", cost_of_scatter_allgather_bcast, false, 4096, [](const Team& t, Arguments& a) { return scatter_allgather_bcast(t, a.own(), 0); }},
    {"linear_gather", cost_of_linear_gather, true, 4096, [](const Team& t, Arguments& a) { return linear_gather(t, a.one(), a.received(), 0); }},
    {"linear_scatter", cost_of_linear_gather, true, 4096, [](const Team& t, Arguments& a) { return linear_scatter(t, a.sent(), a.own(), 0); }},
    {"binomial_gather", cost_of_binomial_gather, true, 4096, [](const Team& t, Arguments& a) { return binomial_gather(t, a.one(), a.received(), 0); }},
    {"binomial_scatter", cost_of_binomial_gather, true, 4096, [](const Team& t, Arguments& a) { return binomial_scatter(t, a.sent(), a.own(), 0); }},
    {"ring_allgather", cost_of_ring_allgather, true, 256, [](const Team& t, Arguments& a) { return ring_allgather(t, a.one(), Blocks(a.own(), 0)); }},
    {"bruck_allgather", cost_of_bruck_allgather, true, 4096, [](const Team& t, Arguments& a) { return bruck_allgather(t, a.one(), a.received()); }},
    {"linear_alltoall", cost_of_linear_alltoall, true, 256, [](const Team& t, Arguments& a) { return linear_alltoall(t, a.sent(), a.received()); }},
    {"bruck_alltoall", cost_of_bruck_alltoall, true, 1000, [](const Team& t, Arguments& a) { return bruck_alltoall(t, a.sent(), a.received()); }},
    {"binomial_reduce", cost_of_binomial_reduce, false, 4096, [](const Team& t, Arguments& a) { return binomial_reduce(t, a.reduction(), 0); }},
    {"rabenseifner_reduce", cost_of_rabenseifner_reduce, false, 4096, [](const Team& t, Arguments& a) { return rabenseifner_reduce(t, a.reduction(), 0); }},
    {"recursive_doubling_allreduce", cost_of_recursive_doubling_allreduce, false, 4096, [](const Team& t, Arguments& a) { return recursive_doubling_allreduce(t, a.reduction()); }},
    {"rabenseifner_allreduce", cost_of_rabenseifner_allreduce, false, 4096, [](const Team& t, Arguments& a) { return rabenseifner_allreduce(t, a.reduction()); }},
    {"reduce_scatter", cost_of_recursive_halving_reduce_scatter, false, 1000, [](const Team& t, Arguments& a) { return recursive_halving_reduce_scatter(t, a.reduction(), a.shares()); }},
    {"scan", cost_of_recursive_doubling_scan, false, 4096, [](const Team& t, Arguments& a) { return recursive_doubling_scan(t, a.reduction()); }},
};
// clang-format on

Cost count(Simulation& job, Arguments arguments, Start start) {
  job.run([&](const Team& team) { return start(team, arguments); });
  return job.cost();
}

class CostModel : public ::testing::TestWithParam<Algorithm> {};

// Where the ranks are no power of two, some have less to do than the formulas allow for.
TEST_P(CostModel, BoundsRoundsMessagesAndBytesClosely) {
  const Algorithm& algorithm = GetParam();
  for (const int ranks : {2, 3, 7, 16, 100, 256, 1000, 4096}) {
    if (ranks > algorithm.most_ranks) break;
    SCOPED_TRACE(ranks);
    const std::size_t bytes = algorithm.has_blocks ? 1 : ranks * (4096 / ranks);
    Simulation job(Simulation::a_node_each(ranks));
    const Cost counted = count(job, {ranks, bytes, algorithm.has_blocks}, algorithm.start);
    const Cost model = algorithm.model(ranks, static_cast<double>(bytes));
    const double least = std::has_single_bit(static_cast<unsigned>(ranks)) ? 0.5 : 0.3;
    for (const auto part : {&Cost::rounds, &Cost::messages, &Cost::bytes}) {
      EXPECT_LE(counted.*part, model.*part * 1.01);
      EXPECT_GE(counted.*part, model.*part * least * (ranks == 2 ? 0.5 : 1));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, CostModel, ::testing::ValuesIn(kAlgorithms),
                         [](const auto& test) { return test.param.name; });

constexpr Start kAllreduce = [](const Team& team, Arguments& a) { return allreduce(team, a.reduction()); };
constexpr Start kBcast = [](const Team& team, Arguments& a) { return bcast(team, a.own(), 0); };
constexpr Start kAllgather = [](const Team& team, Arguments& a) { return allgather(team, a.one(), a.received()); };
constexpr Start kBarrier = [](const Team& team, Arguments&) { return barrier(team); };

TEST(Choice, SmallDataTakesLogarithmicallyManyRounds) {
  for (const Start start : {kAllreduce, kBcast}) {
    Simulation job(Simulation::a_node_each(4096));
    EXPECT_EQ(count(job, {4096, 8, false}, start).rounds, 12);
  }
}

TEST(Choice, LargeReduceOfTwoRanksIsOneMessage) {
  Simulation job(Simulation::a_node_each(2));
  const Start start = [](const Team& team, Arguments& a) { return reduce(team, a.reduction(), 0); };
  EXPECT_EQ(count(job, {2, 4 << 20, false}, start).messages, 1);
}

TEST(Choice, LargeDataCrossesEachLinkAtMostTwice) {
  constexpr std::size_t kBytes = 256 << 10;
  for (const Start start : {kAllreduce, kBcast}) {
    Simulation job(Simulation::a_node_each(128));
    EXPECT_LE(count(job, {128, kBytes, false}, start).bytes, 2 * kBytes);
  }
}

TEST(Choice, OnlyLeadersCrossTheNetwork) {
  constexpr int kRanks = 1024;
  std::vector<int> nodes(kRanks);
  for (int rank = 0; rank < kRanks; ++rank) nodes[rank] = rank % 60;
  for (const Start start : {kAllreduce, kBcast, kAllgather, kBarrier}) {
    Simulation job(nodes);
    EXPECT_GT(count(job, {kRanks, 8, true}, start).messages, 0);
    EXPECT_EQ(job.strays(), 0);
  }
}

}  // namespace
}  // namespace tessera::testing
