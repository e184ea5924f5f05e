#include "mpi/services/collectives/selection/selection.hpp"

#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/hierarchy/two_levels.hpp"

namespace tessera::mpi::coll {
namespace {

bool prefers(const Team& team, CostFunction one, CostFunction other, std::size_t bytes) {
  return is_cheaper(one, other, team.medium(), team.size(), bytes);
}

bool reduces_by_node(const Team& team, const Reduction& reduction) {
  return team.has_two_levels() && (reduction.operation->is_commutative() || team.nodes().keeps_order());
}

Task reduce_alone(Reduction reduction) {
  reduction.copy_input();
  co_return;
}

}  // namespace

Task barrier(const Team& team) {
  if (team.has_two_levels()) return two_level_barrier(team);
  return dissemination_barrier(team);
}

Task bcast(const Team& team, const Data& data, int root) {
  if (team.has_two_levels()) return two_level_bcast(team, data, root);
  if (prefers(team, cost_of_scatter_allgather_bcast, cost_of_binomial_bcast, data.bytes))
    return scatter_allgather_bcast(team, data, root);
  return binomial_bcast(team, data, root);
}

Task gather(const Team& team, const Data& mine, const Blocks& all, int root) {
  const std::size_t each = team.rank() == root ? all[root].bytes : mine.bytes;
  if (prefers(team, cost_of_binomial_gather, cost_of_linear_gather, each))
    return binomial_gather(team, mine, all, root);
  return linear_gather(team, mine, all, root);
}

Task scatter(const Team& team, const Blocks& all, const Data& mine, int root) {
  const std::size_t each = team.rank() == root ? all[root].bytes : mine.bytes;
  if (prefers(team, cost_of_binomial_gather, cost_of_linear_gather, each))
    return binomial_scatter(team, all, mine, root);
  return linear_scatter(team, all, mine, root);
}

Task allgather(const Team& team, const Data& mine, const Blocks& all) {
  if (team.has_two_levels()) return two_level_allgather(team, mine, all);
  const std::size_t mean = all.total_bytes(team.size()) / team.size();
  if (prefers(team, cost_of_bruck_allgather, cost_of_ring_allgather, mean)) {
    return bruck_allgather(team, mine, all);
  }
  return ring_allgather(team, mine, all);
}

Task alltoall(const Team& team, const Blocks& outgoing, const Blocks& incoming) {
  if (incoming.is_regular() && prefers(team, cost_of_bruck_alltoall, cost_of_linear_alltoall, incoming[0].bytes)) {
    return bruck_alltoall(team, outgoing.is_present() ? outgoing : incoming, incoming);
  }
  return outgoing.is_present() ? linear_alltoall(team, outgoing, incoming) : pairwise_alltoall(team, incoming);
}

Task reduce(const Team& team, const Reduction& reduction, int root) {
  if (team.size() == 1) return reduce_alone(reduction);
  if (reduces_by_node(team, reduction)) return two_level_reduce(team, reduction, root);
  if (prefers(team, cost_of_rabenseifner_reduce, cost_of_binomial_reduce, reduction.bytes())) {
    return rabenseifner_reduce(team, reduction, root);
  }
  return binomial_reduce(team, reduction, root);
}

Task allreduce(const Team& team, const Reduction& reduction) {
  if (team.size() == 1) return reduce_alone(reduction);
  if (reduces_by_node(team, reduction)) return two_level_allreduce(team, reduction);
  if (prefers(team, cost_of_rabenseifner_allreduce, cost_of_recursive_doubling_allreduce, reduction.bytes())) {
    return rabenseifner_allreduce(team, reduction);
  }
  return recursive_doubling_allreduce(team, reduction);
}

Task reduce_scatter(const Team& team, const Reduction& reduction, const Shares& shares) {
  if (team.size() == 1) return reduce_alone(reduction);
  return recursive_halving_reduce_scatter(team, reduction, shares);
}

}  // namespace tessera::mpi::coll
