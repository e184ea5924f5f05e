// Collectives over several nodes: the ranks of each node work together, and only its leader crosses the network.
#pragma once

#include "mpi/services/collectives/blocks.hpp"
#include "mpi/services/collectives/reduction.hpp"
#include "mpi/services/collectives/team.hpp"

namespace tessera::mpi::coll {

Task two_level_barrier(Team team);
Task two_level_bcast(Team team, Data data, int root);
Task two_level_allgather(Team team, Data mine, Blocks all);
Task two_level_reduce(Team team, Reduction reduction, int root);
Task two_level_allreduce(Team team, Reduction reduction);

}  // namespace tessera::mpi::coll
