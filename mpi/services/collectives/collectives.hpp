// The collective operations, on intracommunicators and intercommunicators. `wait()` on the result gives the blocking
// form, `request()` the nonblocking form, and `persistent` the persistent form. Memory must outlive the task.
//
// An absent Data or Blocks means "in place" where the standard allows that, and is ignored where it is not significant.
#pragma once

#include "mpi/engine/progress/task.hpp"
#include "mpi/services/collectives/blocks.hpp"
#include "mpi/services/collectives/call.hpp"
#include "mpi/services/collectives/reduction.hpp"

namespace tessera::mpi {

Task barrier(const CollectiveCall& call);
Task bcast(const CollectiveCall& call, const Data& data, int root);

Task gather(const CollectiveCall& call, const Data& mine, const Blocks& all, int root);
Task gatherv(const CollectiveCall& call, const Data& mine, const Blocks& all, int root);
Task scatter(const CollectiveCall& call, const Blocks& all, const Data& mine, int root);
Task scatterv(const CollectiveCall& call, const Blocks& all, const Data& mine, int root);

// These are also the v and w forms, if every rank passes Blocks that were made from lists.
Task allgather(const CollectiveCall& call, const Data& mine, const Blocks& all);
Task alltoall(const CollectiveCall& call, const Blocks& outgoing, const Blocks& incoming);
Task neighbor_allgather(const CollectiveCall& call, const Data& mine, const Blocks& incoming);
Task neighbor_alltoall(const CollectiveCall& call, const Blocks& outgoing, const Blocks& incoming);

Task reduce(const CollectiveCall& call, const Reduction& reduction, int root);
Task allreduce(const CollectiveCall& call, const Reduction& reduction);
// The reduction's count is that of all the shares together.
Task reduce_scatter(const CollectiveCall& call, const Reduction& reduction, const Shares& shares);
Task scan(const CollectiveCall& call, const Reduction& reduction);
Task exscan(const CollectiveCall& call, const Reduction& reduction);

}  // namespace tessera::mpi
