// The algorithms that pass messages within one team. They know nothing of nodes, and each serves all forms of a call.
#pragma once

#include "mpi/objects/communicators/topology.hpp"
#include "mpi/services/collectives/blocks.hpp"
#include "mpi/services/collectives/reduction.hpp"
#include "mpi/services/collectives/team.hpp"

namespace tessera::mpi::coll {

// one_to_all.cpp
Task binomial_bcast(Team team, Data data, int root);
Task scatter_allgather_bcast(Team team, Data data, int root);
Task linear_gather(Team team, Data mine, Blocks all, int root);
Task linear_scatter(Team team, Blocks all, Data mine, int root);
// These two need blocks of one size.
Task binomial_gather(Team team, Data mine, Blocks all, int root);
Task binomial_scatter(Team team, Blocks all, Data mine, int root);

// all_to_all.cpp
Task dissemination_barrier(Team team);
Task ring_allgather(Team team, Data mine, Blocks all);
Task bruck_allgather(Team team, Data mine, Blocks all);
Task linear_alltoall(Team team, Blocks outgoing, Blocks incoming);
Task pairwise_alltoall(Team team, Blocks in_place);
// Needs blocks of one size. It may work in place.
Task bruck_alltoall(Team team, Blocks outgoing, Blocks incoming);
Task neighbour_exchange(Team team, const Topology& topology, Blocks outgoing, Blocks incoming);
// The messages of a linear alltoall, for one group or two: in step s a rank sends s places ahead, among `places`.
Task linear_exchange(const Team& team, int first_step, int places, const Blocks& outgoing, const Blocks& incoming);

// reductions.cpp. All of them combine the operands as ReductionTree says, and so give the same bits.
// They need at least two ranks.
Task binomial_reduce(Team team, Reduction reduction, int root);
Task rabenseifner_reduce(Team team, Reduction reduction, int root);
Task recursive_doubling_allreduce(Team team, Reduction reduction);
Task rabenseifner_allreduce(Team team, Reduction reduction);
Task recursive_halving_reduce_scatter(Team team, Reduction reduction, Shares shares);

// scans.cpp
Task recursive_doubling_scan(Team team, Reduction reduction);
Task recursive_doubling_exscan(Team team, Reduction reduction);

}  // namespace tessera::mpi::coll
