// The collectives within one group. Each picks the way that suits the team and the size.
#pragma once

#include "mpi/services/collectives/blocks.hpp"
#include "mpi/services/collectives/reduction.hpp"
#include "mpi/services/collectives/team.hpp"

namespace tessera::mpi::coll {

Task barrier(const Team& team);
Task bcast(const Team& team, const Data& data, int root);
Task gather(const Team& team, const Data& mine, const Blocks& all, int root);
Task scatter(const Team& team, const Blocks& all, const Data& mine, int root);
Task allgather(const Team& team, const Data& mine, const Blocks& all);
Task alltoall(const Team& team, const Blocks& outgoing, const Blocks& incoming);
Task reduce(const Team& team, const Reduction& reduction, int root);
Task allreduce(const Team& team, const Reduction& reduction);
Task reduce_scatter(const Team& team, const Reduction& reduction, const Shares& shares);

}  // namespace tessera::mpi::coll
