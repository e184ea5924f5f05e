// The collectives for a caller that waits. Within a node they use shared memory where that is faster.
// Every rank must call the same form: these do not match the tasks of collectives.hpp.
#pragma once

#include "mpi/services/collectives/collectives.hpp"

namespace tessera::mpi::blocking {

void barrier(const Communicator& communicator);
void bcast(const Communicator& communicator, const Data& data, int root);
void gather(const Communicator& communicator, const Data& mine, const Blocks& all, int root);
void scatter(const Communicator& communicator, const Blocks& all, const Data& mine, int root);
void allgather(const Communicator& communicator, const Data& mine, const Blocks& all);
void alltoall(const Communicator& communicator, const Blocks& outgoing, const Blocks& incoming);
void reduce(const Communicator& communicator, const Reduction& reduction, int root);
void allreduce(const Communicator& communicator, const Reduction& reduction);
void reduce_scatter(const Communicator& communicator, const Reduction& reduction, const Shares& shares);

}  // namespace tessera::mpi::blocking
