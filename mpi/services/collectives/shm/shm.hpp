// Collectives on a node's board. They are flat: with small data, every rank posts once and needs its core once.
#pragma once

#include "mpi/services/collectives/blocks.hpp"
#include "mpi/services/collectives/reduction.hpp"
#include "mpi/services/collectives/shm/buffer.hpp"

namespace tessera::mpi::coll::shm {

void barrier(ShmBuffer& buffer);
void bcast(ShmBuffer& buffer, const Buffer& data, int root);
// All but allgather need blocks of one size.
void gather(ShmBuffer& buffer, const Data& mine, const Blocks& all, int root);
void scatter(ShmBuffer& buffer, const Blocks& all, const Data& mine, int root);
void allgather(ShmBuffer& buffer, const Data& mine, const Blocks& all);
void alltoall(ShmBuffer& buffer, const Blocks& outgoing, const Blocks& incoming);

// Whether the elements can lie side by side in a post. The results have the same bits as those of the messages' way.
inline bool can_reduce(const ShmBuffer& buffer, const Datatype& type) {
  const auto largest = static_cast<std::int64_t>(ShmBuffer::kSlotBytes);
  return type.size() > 0 && type.lb() == 0 && type.true_lb() >= 0 && type.true_ub() <= type.extent() &&
         type.extent() <= largest && type.extent() * buffer.size() <= largest;
}
void reduce(ShmBuffer& buffer, const Reduction& reduction, int root);
void allreduce(ShmBuffer& buffer, const Reduction& reduction);
void reduce_scatter(ShmBuffer& buffer, const Reduction& reduction, const Shares& shares);

}  // namespace tessera::mpi::coll::shm
