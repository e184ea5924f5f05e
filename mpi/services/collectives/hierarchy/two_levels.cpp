#include "mpi/services/collectives/hierarchy/two_levels.hpp"

#include <exception>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/collectives/selection/selection.hpp"
#include "mpi/services/collectives/selection/shm_selection.hpp"
#include "mpi/services/collectives/shm/shm.hpp"

namespace tessera::mpi::coll {
namespace {

// A step in shared memory blocks, which only the caller's own thread may do. So a blocking call never suspends.
Task step(const Team& team, Task task) {
  if (team.shm_buffer() != nullptr) task.wait();
  return task;
}

Task node_barrier(const Team& node) {
  if (node.shm_buffer() == nullptr) return barrier(node);
  shm::barrier(*node.shm_buffer());
  return finished();
}

Task node_bcast(const Team& node, const Data& data, int root) {
  if (node.shm_buffer() == nullptr) return bcast(node, data, root);
  shm::bcast(*node.shm_buffer(), data, root);
  return finished();
}

Task reduce_to_leader(const Team& node, const Reduction& reduction) {
  if (shm_to_reduce(node.shm_buffer(), *reduction.type) == nullptr) {
    return step(node, reduce(node, reduction, 0));
  }
  shm::reduce(*node.shm_buffer(), reduction, 0);
  return finished();
}

}  // namespace

Task two_level_barrier(Team team) {
  const Team node = team.node();
  co_await node_barrier(node);
  if (node.rank() == 0) co_await step(team, barrier(team.leaders()));
  co_await node_bcast(node, Buffer(), 0);
}

// A rank that was sent the wrong amount passes on an empty message, so that those after it fail too.
Task two_level_bcast(Team team, Data data, int root) {
  const Team node = team.node();
  const NodeMap& nodes = team.nodes();
  const bool is_roots_node = nodes.node_of(team.rank()) == nodes.node_of(root);
  const int first_in_node = is_roots_node ? nodes.place_in_node(root) : 0;
  const bool starts_in_node = first_in_node != 0;
  std::exception_ptr failure;
  for (int stage = 0; stage < 2; ++stage) {
    const bool is_within_node = starts_in_node == (stage == 0);
    if (!is_within_node && node.rank() != 0) continue;
    try {
      const Task part = is_within_node ? node_bcast(node, data, first_in_node)
                                       : step(team, bcast(team.leaders(), data, nodes.node_of(root)));
      co_await part;
    } catch (const Error&) {
      throw_if_loss(std::current_exception());
      if (!failure) failure = std::current_exception();
      data = Buffer();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

// The blocks travel packed, in the order of the nodes.
Task two_level_allgather(Team team, Data mine, Blocks all) {
  const Team node = team.node();
  const NodeMap& nodes = team.nodes();
  const int own_node = nodes.node_of(team.rank());
  if (mine.is_present()) deliver(mine, all[team.rank()]);

  PooledVector<std::size_t> node_sizes(nodes.node_count());
  for (int rank = 0; rank < team.size(); ++rank) node_sizes[nodes.node_of(rank)] += all[rank].bytes;
  PooledVector<std::size_t> own_sizes;
  for (const int rank : nodes.ranks_of(own_node)) own_sizes.push_back(all[rank].bytes);
  const std::size_t total = all.total_bytes(team.size());
  const Scratch packed(total);
  const Blocks by_node = Blocks::packed(packed.data(), node_sizes);
  const Blocks within_node = Blocks::packed(by_node[own_node].base, own_sizes);

  co_await step(team, linear_gather(node, all[team.rank()], within_node, 0));
  if (node.rank() == 0) co_await step(team, allgather(team.leaders(), Data(), by_node));
  co_await node_bcast(node, packed.part(0, total), 0);
  std::size_t next = 0;
  for (const int rank : nodes.all_ranks()) {
    all[rank].unpack(0, packed.data() + next, all[rank].bytes);
    next += all[rank].bytes;
  }
}

Task two_level_reduce(Team team, Reduction reduction, int root) {
  const Team node = team.node();
  const NodeMap& nodes = team.nodes();
  const int roots_leader = nodes.leaders()[nodes.node_of(root)];
  Scratch memory;
  Reduction partial = reduction;
  if (node.rank() == 0 && team.rank() != root) partial.output = memory.reserve(*reduction.type, reduction.count);

  co_await reduce_to_leader(node, partial);
  partial.input = partial.output;
  if (node.rank() == 0) co_await step(team, reduce(team.leaders(), partial, nodes.node_of(root)));
  if (roots_leader == root) co_return;
  if (team.rank() == roots_leader) co_await team.send(root, partial.buffer(partial.output));
  if (team.rank() == root) co_await team.receive(roots_leader, reduction.buffer(reduction.output));
}

Task two_level_allreduce(Team team, Reduction reduction) {
  const Team node = team.node();
  co_await reduce_to_leader(node, reduction);
  reduction.input = reduction.output;
  if (node.rank() == 0) co_await step(team, allreduce(team.leaders(), reduction));
  co_await node_bcast(node, reduction.buffer(reduction.output), 0);
}

}  // namespace tessera::mpi::coll
