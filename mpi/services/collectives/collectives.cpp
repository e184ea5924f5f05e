#include "mpi/services/collectives/collectives.hpp"

#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/algorithms/inter.hpp"
#include "mpi/services/collectives/selection/selection.hpp"
#include "mpi/services/collectives/state.hpp"

namespace tessera::mpi {

using coll::other_team;
using coll::own_team;
namespace inter = coll::inter;

Task barrier(const CollectiveCall& call) {
  if (call.is_inter()) return inter::barrier(own_team(call), other_team(call));
  return coll::barrier(own_team(call));
}

Task bcast(const CollectiveCall& call, const Data& data, int root) {
  if (call.is_inter()) return inter::bcast(own_team(call), other_team(call), data, root);
  return coll::bcast(own_team(call), data, root);
}

Task gather(const CollectiveCall& call, const Data& mine, const Blocks& all, int root) {
  if (call.is_inter()) return inter::gather(other_team(call), mine, all, root);
  return coll::gather(own_team(call), mine, all, root);
}

Task gatherv(const CollectiveCall& call, const Data& mine, const Blocks& all, int root) {
  if (call.is_inter()) return inter::gather(other_team(call), mine, all, root);
  return coll::linear_gather(own_team(call), mine, all, root);
}

Task scatter(const CollectiveCall& call, const Blocks& all, const Data& mine, int root) {
  if (call.is_inter()) return inter::scatter(other_team(call), all, mine, root);
  return coll::scatter(own_team(call), all, mine, root);
}

Task scatterv(const CollectiveCall& call, const Blocks& all, const Data& mine, int root) {
  if (call.is_inter()) return inter::scatter(other_team(call), all, mine, root);
  return coll::linear_scatter(own_team(call), all, mine, root);
}

Task allgather(const CollectiveCall& call, const Data& mine, const Blocks& all) {
  if (call.is_inter()) return inter::allgather(own_team(call), other_team(call), mine, all);
  return coll::allgather(own_team(call), mine, all);
}

Task alltoall(const CollectiveCall& call, const Blocks& outgoing, const Blocks& incoming) {
  if (call.is_inter()) return inter::alltoall(own_team(call), other_team(call), outgoing, incoming);
  return coll::alltoall(own_team(call), outgoing, incoming);
}

Task neighbor_allgather(const CollectiveCall& call, const Data& mine, const Blocks& incoming) {
  return neighbor_alltoall(call, Blocks(mine, 0), incoming);
}

Task neighbor_alltoall(const CollectiveCall& call, const Blocks& outgoing, const Blocks& incoming) {
  return coll::neighbour_exchange(own_team(call), *call.communicator().topology, outgoing, incoming);
}

Task reduce(const CollectiveCall& call, const Reduction& reduction, int root) {
  if (call.is_inter()) return inter::reduce(own_team(call), other_team(call), reduction, root);
  return coll::reduce(own_team(call), reduction, root);
}

Task allreduce(const CollectiveCall& call, const Reduction& reduction) {
  if (call.is_inter()) return inter::allreduce(own_team(call), other_team(call), reduction);
  return coll::allreduce(own_team(call), reduction);
}

Task reduce_scatter(const CollectiveCall& call, const Reduction& reduction, const Shares& shares) {
  if (call.is_inter()) return inter::reduce_scatter(own_team(call), other_team(call), reduction, shares);
  return coll::reduce_scatter(own_team(call), reduction, shares);
}

Task scan(const CollectiveCall& call, const Reduction& reduction) {
  return coll::recursive_doubling_scan(own_team(call), reduction);
}

Task exscan(const CollectiveCall& call, const Reduction& reduction) {
  return coll::recursive_doubling_exscan(own_team(call), reduction);
}

}  // namespace tessera::mpi
