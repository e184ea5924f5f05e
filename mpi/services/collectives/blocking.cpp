#include "mpi/services/collectives/blocking.hpp"

#include "mpi/services/collectives/selection/shm_selection.hpp"
#include "mpi/services/collectives/shm/shm.hpp"
#include "mpi/services/collectives/state.hpp"

namespace tessera::mpi::blocking {
namespace {

using coll::Readers;
using coll::shm_to_move;
using coll::shm_to_reduce;
using coll::ShmBuffer;
namespace shm = coll::shm;

// Null unless it serves all ranks.
[[gnu::always_inline]] inline ShmBuffer* whole_shm(const Communicator& communicator) {
  return coll::State::of(communicator).count_blocking_call();
}

}  // namespace

void barrier(const Communicator& communicator) {
  if (ShmBuffer* buffer = whole_shm(communicator)) return shm::barrier(*buffer);
  mpi::barrier(CollectiveCall::blocking(communicator)).wait();
}

void bcast(const Communicator& communicator, const Data& data, int root) {
  if (ShmBuffer* buffer = shm_to_move(whole_shm(communicator), data.bytes, Readers::all_others)) {
    return shm::bcast(*buffer, data, root);
  }
  mpi::bcast(CollectiveCall::blocking(communicator), data, root).wait();
}

void gather(const Communicator& communicator, const Data& mine, const Blocks& all, int root) {
  if (ShmBuffer* buffer =
          shm_to_move(whole_shm(communicator), all.is_present() ? all[0].bytes : mine.bytes, Readers::one)) {
    return shm::gather(*buffer, mine, all, root);
  }
  mpi::gather(CollectiveCall::blocking(communicator), mine, all, root).wait();
}

void scatter(const Communicator& communicator, const Blocks& all, const Data& mine, int root) {
  if (ShmBuffer* buffer =
          shm_to_move(whole_shm(communicator), all.is_present() ? all[0].bytes : mine.bytes, Readers::one)) {
    return shm::scatter(*buffer, all, mine, root);
  }
  mpi::scatter(CollectiveCall::blocking(communicator), all, mine, root).wait();
}

void allgather(const Communicator& communicator, const Data& mine, const Blocks& all) {
  if (ShmBuffer* buffer =
          shm_to_move(whole_shm(communicator), all.is_present() ? all[0].bytes : 0, Readers::all_others)) {
    return shm::allgather(*buffer, mine, all);
  }
  mpi::allgather(CollectiveCall::blocking(communicator), mine, all).wait();
}

void alltoall(const Communicator& communicator, const Blocks& outgoing, const Blocks& incoming) {
  ShmBuffer* const whole = incoming.is_regular() ? whole_shm(communicator) : nullptr;
  if (ShmBuffer* buffer = whole != nullptr ? shm_to_move(whole, incoming[0].bytes, Readers::one) : nullptr) {
    return shm::alltoall(*buffer, outgoing, incoming);
  }
  mpi::alltoall(CollectiveCall::blocking(communicator), outgoing, incoming).wait();
}

void reduce(const Communicator& communicator, const Reduction& reduction, int root) {
  if (ShmBuffer* buffer = shm_to_reduce(whole_shm(communicator), *reduction.type))
    return shm::reduce(*buffer, reduction, root);
  mpi::reduce(CollectiveCall::blocking(communicator), reduction, root).wait();
}

void allreduce(const Communicator& communicator, const Reduction& reduction) {
  if (ShmBuffer* buffer = shm_to_reduce(whole_shm(communicator), *reduction.type))
    return shm::allreduce(*buffer, reduction);
  mpi::allreduce(CollectiveCall::blocking(communicator), reduction).wait();
}

void reduce_scatter(const Communicator& communicator, const Reduction& reduction, const Shares& shares) {
  if (ShmBuffer* buffer = shm_to_reduce(whole_shm(communicator), *reduction.type))
    return shm::reduce_scatter(*buffer, reduction, shares);
  mpi::reduce_scatter(communicator, reduction, shares).wait();
}

}  // namespace tessera::mpi::blocking
