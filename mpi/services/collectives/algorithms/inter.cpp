#include "mpi/services/collectives/algorithms/inter.hpp"

#include <algorithm>

#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/collectives/selection/selection.hpp"

namespace tessera::mpi::coll::inter {
namespace {

// Leaves the other group's result at `result` in the first rank.
Task reduce_and_swap(const Team& own, const Team& other, Reduction reduction, void* result) {
  Scratch memory;
  reduction.output = own.rank() == 0 ? memory.reserve(*reduction.type, reduction.count) : nullptr;
  co_await coll::reduce(own, reduction, 0);
  if (own.rank() == 0) co_await exchange(other, 0, reduction.buffer(reduction.output), 0, reduction.buffer(result));
}

}  // namespace

Task barrier(Team own, Team other) {
  co_await coll::barrier(own);
  if (own.rank() == 0) co_await exchange(other, 0, Buffer(), 0, Buffer());
  co_await coll::bcast(own, Buffer(), 0);
}

Task bcast(Team own, Team other, Data data, int root) {
  if (root == kRoot) co_await other.send(0, data);
  if (root < 0) co_return;
  if (own.rank() == 0) co_await other.receive(root, data);
  co_await coll::bcast(own, data, 0);
}

Task gather(Team other, Data mine, Blocks all, int root) {
  PendingMessages messages;
  if (root >= 0) messages.add(other.send(root, mine));
  for (int rank = 0; root == kRoot && rank < other.size(); ++rank) messages.add(other.receive(rank, all[rank]));
  co_await messages.finish();
}

Task scatter(Team other, Blocks all, Data mine, int root) {
  PendingMessages messages;
  if (root >= 0) messages.add(other.receive(root, mine));
  for (int rank = 0; root == kRoot && rank < other.size(); ++rank) messages.add(other.send(rank, all[rank]));
  co_await messages.finish();
}

// The first rank gathers from the other group, since only the receivers know all the sizes.
Task allgather(Team own, Team other, Data mine, Blocks all) {
  PooledVector<std::size_t> sizes;
  for (int rank = 0; rank < other.size(); ++rank) sizes.push_back(all[rank].bytes);
  const std::size_t total = all.total_bytes(other.size());
  const Scratch memory(total);
  const Blocks packed = Blocks::packed(memory.data(), sizes);

  PendingMessages messages;
  messages.add(other.send(0, mine));
  for (int rank = 0; own.rank() == 0 && rank < other.size(); ++rank) messages.add(other.receive(rank, packed[rank]));
  co_await messages.finish();
  co_await coll::bcast(own, memory.part(0, total), 0);
  for (int rank = 0; rank < other.size(); ++rank) copy(packed[rank], all[rank]);
}

Task alltoall(Team own, Team other, Blocks outgoing, Blocks incoming) {
  co_await linear_exchange(other, 0, std::max(own.size(), other.size()), outgoing, incoming);
}

Task reduce(Team own, Team other, Reduction reduction, int root) {
  if (root == kRoot) co_await other.receive(0, reduction.buffer(reduction.output));
  if (root < 0) co_return;
  Scratch memory;
  reduction.output = own.rank() == 0 ? memory.reserve(*reduction.type, reduction.count) : nullptr;
  co_await coll::reduce(own, reduction, 0);
  if (own.rank() == 0) co_await other.send(root, reduction.buffer(reduction.output));
}

Task allreduce(Team own, Team other, Reduction reduction) {
  co_await reduce_and_swap(own, other, reduction, reduction.output);
  co_await coll::bcast(own, reduction.buffer(reduction.output), 0);
}

Task reduce_scatter(Team own, Team other, Reduction reduction, Shares shares) {
  Scratch memory;
  void* const result = own.rank() == 0 ? memory.reserve(*reduction.type, reduction.count) : nullptr;
  co_await reduce_and_swap(own, other, reduction, result);
  PooledVector<Data> list;
  for (int rank = 0; own.rank() == 0 && rank < own.size(); ++rank) {
    list.emplace_back(reduction.buffer(result, shares.between(rank, rank + 1)));
  }
  const Blocks blocks(std::move(list));
  co_await linear_scatter(own, blocks, reduction.type->buffer(reduction.output, shares.count(own.rank())), 0);
}

}  // namespace tessera::mpi::coll::inter
