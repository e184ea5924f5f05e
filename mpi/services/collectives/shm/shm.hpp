// Collectives in a node's shared memory. They are flat: with small data, every rank publishes once and needs its core
// once.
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

// These need a datatype that shm_to_reduce accepts.
void reduce(ShmBuffer& buffer, const Reduction& reduction, int root);
void allreduce(ShmBuffer& buffer, const Reduction& reduction);
void reduce_scatter(ShmBuffer& buffer, const Reduction& reduction, const Shares& shares);

}  // namespace tessera::mpi::coll::shm
