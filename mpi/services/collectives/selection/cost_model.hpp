// Chooses among algorithms that pass messages. docs/collectives.md states the model.
#pragma once

#include <cstddef>

namespace tessera::mpi::coll {

enum class Medium { memory, network };

// Upper bounds, each for the rank that has the most of it.
struct Cost {
  double rounds = 0;    // the longest chain of messages of which each waits for the one before
  double messages = 0;  // sent, or received
  double bytes = 0;     // sent, or received
  double worked = 0;    // bytes reduced, or copied through temporary memory

  double nanoseconds(Medium medium) const;
};

// `bytes` is the size of the vector for broadcasts and reductions, and otherwise that of one rank's block.
using CostFunction = Cost (*)(int ranks, double bytes);

Cost cost_of_dissemination(int ranks, double bytes);
Cost cost_of_binomial_bcast(int ranks, double bytes);
Cost cost_of_scatter_allgather_bcast(int ranks, double bytes);
// A scatter costs what the same kind of gather does.
Cost cost_of_linear_gather(int ranks, double bytes);
Cost cost_of_binomial_gather(int ranks, double bytes);
Cost cost_of_ring_allgather(int ranks, double bytes);
Cost cost_of_bruck_allgather(int ranks, double bytes);
Cost cost_of_linear_alltoall(int ranks, double bytes);
Cost cost_of_bruck_alltoall(int ranks, double bytes);
Cost cost_of_binomial_reduce(int ranks, double bytes);
Cost cost_of_rabenseifner_reduce(int ranks, double bytes);
Cost cost_of_recursive_doubling_allreduce(int ranks, double bytes);
Cost cost_of_rabenseifner_allreduce(int ranks, double bytes);
Cost cost_of_recursive_halving_reduce_scatter(int ranks, double bytes);
Cost cost_of_recursive_doubling_scan(int ranks, double bytes);

// How many peers a rank deals with at a time when it has a message for each.
inline constexpr int kPeersAtOnce = 32;

inline bool is_cheaper(CostFunction one, CostFunction other, Medium medium, int ranks, std::size_t bytes) {
  const auto size = static_cast<double>(bytes);
  return one(ranks, size).nanoseconds(medium) < other(ranks, size).nanoseconds(medium);
}

}  // namespace tessera::mpi::coll
