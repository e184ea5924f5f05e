// The collectives of an intercommunicator. A root is kRoot, kProcNull or a rank of the other group.
#pragma once

#include "mpi/services/collectives/blocks.hpp"
#include "mpi/services/collectives/reduction.hpp"
#include "mpi/services/collectives/team.hpp"

namespace tessera::mpi::coll::inter {

Task barrier(Team own, Team other);
Task bcast(Team own, Team other, Data data, int root);
Task gather(Team other, Data mine, Blocks all, int root);
Task scatter(Team other, Blocks all, Data mine, int root);
Task allgather(Team own, Team other, Data mine, Blocks all);
Task alltoall(Team own, Team other, Blocks outgoing, Blocks incoming);
Task reduce(Team own, Team other, Reduction reduction, int root);
Task allreduce(Team own, Team other, Reduction reduction);
Task reduce_scatter(Team own, Team other, Reduction reduction, Shares shares);

}  // namespace tessera::mpi::coll::inter
