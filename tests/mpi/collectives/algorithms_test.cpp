// Every algorithm that passes messages, on random sizes, roots, datatypes and layouts of ranks.
#include "mpi/services/collectives/algorithms/algorithms.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "mpi/objects/datatypes/constructors.hpp"
#include "mpi/services/collectives/selection/selection.hpp"
#include "tests/mpi/collectives/reference.hpp"
#include "tests/mpi/collectives/simulation.hpp"

namespace tessera::testing {
namespace {

using namespace mpi;
using namespace mpi::coll;

Ref<Operation> operation_of(Word (*combine)(Word, Word), bool is_commutative) {
  const auto function = [combine](const void* in, void* inout, std::int64_t count, const Datatype& type) {
    const std::int64_t stride = type.extent() / type.size();
    for (std::int64_t i = 0; i < count * stride; i += stride) {
      static_cast<Word*>(inout)[i] = combine(static_cast<const Word*>(in)[i], static_cast<Word*>(inout)[i]);
    }
  };
  return make_ref<Operation>(function, is_commutative);
}

class Algorithms : public ::testing::TestWithParam<unsigned> {
 protected:
  Algorithms() {
    const int node_limit = 1 + below(size);
    for (int rank = 0, used = 0; rank < size; ++rank) {
      nodes.push_back(std::min(below(node_limit), used));
      used = std::max(used, nodes.back() + 1);
    }
    if (below(2) == 0) std::ranges::sort(nodes);
    for (int rank = 0; rank < size; ++rank)
      uneven.push_back(below(3) == 0 ? 0 : below(2 * static_cast<int>(count) + 2));
  }

  int below(int limit) { return static_cast<int>(random() % limit); }

  template <class Start>
  void run(const Start& start) {
    Simulation(nodes, GetParam()).run([&](const Team& team) { return start(team, team.rank()); });
  }

  std::vector<Spaced> buffers(std::int64_t words) const { return std::vector<Spaced>(size, Spaced(words, stride)); }
  // Rank r's holds its own block for rank 0.
  std::vector<Spaced> inputs(std::int64_t words) const {
    std::vector<Spaced> all = buffers(words);
    for (int rank = 0; rank < size; ++rank) all[rank].fill_block(0, words, rank, 0);
    return all;
  }
  Data data(Spaced& words, std::int64_t length) const { return type->buffer(words.data(), length); }
  Blocks blocks(Spaced& words) const { return {data(words, count), count * type->extent()}; }
  Reduction reduction(Spaced& in, Spaced& out, std::int64_t length, const Operation& operation) const {
    if (in_place) out = in;
    return {(in_place ? out : in).data(), out.data(), length, *type, operation};
  }

  Spaced gathered() const {
    Spaced all(size * count, stride);
    for (int rank = 0; rank < size; ++rank) all.fill_block(rank * count, count, rank, 0);
    return all;
  }

  // Node by node, as for an operation that may be reordered.
  Word bracketed_by_node(std::int64_t index) const {
    std::vector<Words> operands(*std::ranges::max_element(nodes) + 1);
    for (int rank = 0; rank < size; ++rank) operands[nodes[rank]].push_back(word_of(rank, 0, index));
    Words partial;
    for (const Words& of_node : operands) partial.push_back(bracketed(of_node));
    return bracketed(partial);
  }

  template <class Algorithm>
  void check_bcast(Algorithm algorithm) {
    std::vector<Spaced> words = inputs(count);
    run([&](const Team& team, int rank) { return algorithm(team, data(words[rank], count), root); });
    for (const Spaced& got : words) ASSERT_EQ(got, Spaced(count, stride).fill_block(0, count, root, 0));
  }

  template <class Algorithm>
  void check_gather(Algorithm algorithm) {
    std::vector<Spaced> mine = inputs(count);
    Spaced all(size * count, stride);
    if (in_place) all.fill_block(root * count, count, root, 0);
    run([&](const Team& team, int rank) {
      return algorithm(team, in_place && rank == root ? Data() : data(mine[rank], count),
                       rank == root ? blocks(all) : Blocks(), root);
    });
    ASSERT_EQ(all, gathered());
  }

  template <class Algorithm>
  void check_scatter(Algorithm algorithm) {
    Spaced all = gathered();
    std::vector<Spaced> mine = buffers(count);
    if (in_place) mine[root].fill_block(0, count, root, 0);
    run([&](const Team& team, int rank) {
      return algorithm(team, rank == root ? blocks(all) : Blocks(),
                       in_place && rank == root ? Data() : data(mine[rank], count), root);
    });
    ASSERT_EQ(mine, inputs(count));
  }

  template <class Algorithm>
  void check_allgather(Algorithm algorithm) {
    const Shares shares(uneven);
    std::vector<std::int64_t> firsts;
    Spaced expected(shares.first(size), stride);
    std::vector<Spaced> mine = inputs(2 * count + 2);
    std::vector<Spaced> all = buffers(shares.first(size));
    for (int rank = 0; rank < size; ++rank) {
      firsts.push_back(shares.first(size) - shares.first(rank + 1));
      expected.fill_block(firsts[rank], uneven[rank], rank, 0);
      if (in_place) all[rank].fill_block(firsts[rank], uneven[rank], rank, 0);
    }
    run([&](const Team& team, int rank) {
      return algorithm(team, in_place ? Data() : data(mine[rank], uneven[rank]),
                       Blocks(all[rank].data(), uneven, firsts, *type));
    });
    for (const Spaced& got : all) ASSERT_EQ(got, expected);
  }

  template <class Algorithm>
  void check_alltoall(bool is_in_place, Algorithm algorithm) {
    std::vector<Spaced> sent = buffers(size * count);
    std::vector<Spaced> expected = sent;
    std::vector<Spaced> received = sent;
    for (int pair = 0; pair < size * size; ++pair) {
      const int from = pair / size;
      const int to = pair % size;
      (is_in_place ? received : sent)[from].fill_block(to * count, count, from, to);
      expected[to].fill_block(from * count, count, from, to);
    }
    run([&](const Team& team, int rank) {
      return algorithm(team, is_in_place ? Blocks() : blocks(sent[rank]), blocks(received[rank]));
    });
    ASSERT_EQ(received, expected);
  }

  // A negative root stands for all ranks.
  template <class Algorithm, class Reference>
  void check_reduction(Algorithm algorithm, int receiver, const Operation& operation, Reference reference) {
    std::vector<Spaced> in = inputs(count);
    std::vector<Spaced> out = buffers(count);
    run([&](const Team& team, int rank) {
      if (receiver < 0 || rank == receiver) return algorithm(team, reduction(in[rank], out[rank], count, operation));
      return algorithm(team, Reduction(in[rank].data(), nullptr, count, *type, operation));
    });
    const Spaced expected = Spaced(count, stride).fill(0, count, reference);
    for (int rank = 0; rank < size; ++rank) ASSERT_TRUE((receiver >= 0 && rank != receiver) || out[rank] == expected);
    ASSERT_EQ(in, inputs(count));
  }

  std::mt19937 random{GetParam()};
  const int size = 2 + below(below(2) == 0 ? 7 : 36);
  const int root = below(size);
  const std::int64_t count = below(below(2) == 0 ? 5 : 70);
  const int stride = 1 + below(2);
  const bool in_place = below(2) == 0;
  const Ref<Datatype> type = datatypes::resize(Datatype::predefined(PredefinedType::uint64), 0,
                                               std::int64_t{8} * stride, datatypes::Form::plain);
  const Ref<Operation> tangling = operation_of(tangle, true);
  const Ref<Operation> composing = operation_of(compose, false);
  std::vector<int> nodes;
  std::vector<std::int64_t> uneven;
};

TEST_P(Algorithms, NobodyLeavesABarrierBeforeTheLastHasEntered) {
  int entered = 0;
  int early = 0;
  const auto enter = [](Team team, bool is_late, int& inside, int& left_early) -> Task {
    for (int i = 0; is_late && i < 200; ++i) co_await exchange(team, team.rank(), Buffer(), team.rank(), Buffer());
    ++inside;
    co_await barrier(team);
    if (inside < team.size()) ++left_early;
  };
  run([&](const Team& team, int rank) { return enter(team, rank == root, entered, early); });
  EXPECT_EQ(early, 0);
}

TEST_P(Algorithms, MoveEveryBlockToItsPlace) {
  check_bcast(binomial_bcast);
  check_bcast(scatter_allgather_bcast);
  check_bcast(bcast);
  check_gather(linear_gather);
  check_gather(binomial_gather);
  check_scatter(linear_scatter);
  check_scatter(binomial_scatter);
  check_allgather(ring_allgather);
  check_allgather(bruck_allgather);
  check_allgather(allgather);
  check_alltoall(false, linear_alltoall);
  check_alltoall(false, bruck_alltoall);
  check_alltoall(true, [](const Team& team, const Blocks&, const Blocks& all) { return pairwise_alltoall(team, all); });
  check_alltoall(in_place, alltoall);
}

TEST_P(Algorithms, ReduceInTheOneDocumentedOrder) {
  const auto flat = [&](std::int64_t index) { return bracketed_over(size, index); };
  const auto to_root = [&](auto algorithm) {
    return [this, algorithm](const Team& team, const Reduction& all) { return algorithm(team, all, root); };
  };
  check_reduction(to_root(binomial_reduce), root, *tangling, flat);
  check_reduction(to_root(rabenseifner_reduce), root, *tangling, flat);
  check_reduction(recursive_doubling_allreduce, -1, *tangling, flat);
  check_reduction(rabenseifner_allreduce, -1, *tangling, flat);

  const auto by_node = [&](std::int64_t index) { return bracketed_by_node(index); };
  check_reduction(to_root(reduce), root, *tangling, by_node);
  check_reduction(allreduce, -1, *tangling, by_node);

  const auto in_rank_order = [&](std::int64_t index) { return composed_over(size, index); };
  check_reduction(to_root(reduce), root, *composing, in_rank_order);
  check_reduction(allreduce, -1, *composing, in_rank_order);
}

TEST_P(Algorithms, ReduceScatterGivesEachRankItsShare) {
  const Shares shares(uneven);
  const std::int64_t total = shares.first(size);
  std::vector<Spaced> in = inputs(total);
  std::vector<Spaced> out = buffers(total);
  run([&](const Team& team, int rank) {
    return recursive_halving_reduce_scatter(team, reduction(in[rank], out[rank], total, *tangling), shares);
  });
  for (int rank = 0; rank < size; ++rank) {
    const auto share = [&](std::int64_t index) { return bracketed_over(size, shares.first(rank) + index); };
    ASSERT_EQ(out[rank], (in_place ? in[rank] : Spaced(total, stride)).fill(0, uneven[rank], share));
  }
}

TEST_P(Algorithms, ScansCombineTheEarlierRanksInOrder) {
  for (const int own : {1, 0}) {
    std::vector<Spaced> in = inputs(count);
    std::vector<Spaced> out = buffers(count);
    run([&](const Team& team, int rank) {
      return (own == 1 ? recursive_doubling_scan : recursive_doubling_exscan)(
          team, reduction(in[rank], out[rank], count, *composing));
    });
    for (int rank = 1 - own; rank < size; ++rank) {
      const auto prefix = [&](std::int64_t index) { return composed_over(rank + own, index); };
      ASSERT_EQ(out[rank], Spaced(count, stride).fill(0, count, prefix));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Seed, Algorithms, ::testing::Range(0U, 100U));

}  // namespace
}  // namespace tessera::testing
