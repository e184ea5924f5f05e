#include "mpi/services/collectives/blocking.hpp"

#include "mpi/services/collectives/shm/shm.hpp"
#include "mpi/services/collectives/state.hpp"

namespace tessera::mpi::blocking {
namespace {

using coll::ShmBuffer;
using coll::State;
namespace shm = coll::shm;

// The board copies data twice, which a large message need not. That pays only if several ranks read the same post.
constexpr std::size_t kLargestBlockForOneReader = std::size_t{64} << 10;

// Null unless it serves all ranks.
ShmBuffer* whole_shm(const Communicator& communicator) { return State::of(communicator).count_blocking_call(); }

enum class Readers { one, all_others };

ShmBuffer* shm_to_move(const Communicator& communicator, std::size_t block_bytes, Readers readers) {
  ShmBuffer* const shm_buffer = whole_shm(communicator);
  if (block_bytes <= kLargestBlockForOneReader) return shm_buffer;
  return readers == Readers::all_others && communicator.size() > 2 ? shm_buffer : nullptr;
}

ShmBuffer* shm_to_reduce(const Communicator& communicator, const Reduction& reduction) {
  ShmBuffer* const shm_buffer = whole_shm(communicator);
  return shm_buffer != nullptr && shm::can_reduce(*shm_buffer, *reduction.type) ? shm_buffer : nullptr;
}

}  // namespace

void barrier(const Communicator& communicator) {
  if (ShmBuffer* shm_buffer = whole_shm(communicator)) return shm::barrier(*shm_buffer);
  mpi::barrier(CollectiveCall::blocking(communicator)).wait();
}

void bcast(const Communicator& communicator, const Data& data, int root) {
  if (ShmBuffer* shm_buffer = shm_to_move(communicator, data.bytes, Readers::all_others)) {
    return shm::bcast(*shm_buffer, data, root);
  }
  mpi::bcast(CollectiveCall::blocking(communicator), data, root).wait();
}

void gather(const Communicator& communicator, const Data& mine, const Blocks& all, int root) {
  if (ShmBuffer* shm_buffer = shm_to_move(communicator, all.is_present() ? all[0].bytes : mine.bytes, Readers::one)) {
    return shm::gather(*shm_buffer, mine, all, root);
  }
  mpi::gather(CollectiveCall::blocking(communicator), mine, all, root).wait();
}

void scatter(const Communicator& communicator, const Blocks& all, const Data& mine, int root) {
  if (ShmBuffer* shm_buffer = shm_to_move(communicator, all.is_present() ? all[0].bytes : mine.bytes, Readers::one)) {
    return shm::scatter(*shm_buffer, all, mine, root);
  }
  mpi::scatter(CollectiveCall::blocking(communicator), all, mine, root).wait();
}

void allgather(const Communicator& communicator, const Data& mine, const Blocks& all) {
  if (ShmBuffer* shm_buffer = shm_to_move(communicator, all.is_present() ? all[0].bytes : 0, Readers::all_others)) {
    return shm::allgather(*shm_buffer, mine, all);
  }
  mpi::allgather(CollectiveCall::blocking(communicator), mine, all).wait();
}

void alltoall(const Communicator& communicator, const Blocks& outgoing, const Blocks& incoming) {
  if (ShmBuffer* shm_buffer =
          incoming.is_regular() ? shm_to_move(communicator, incoming[0].bytes, Readers::one) : nullptr) {
    return shm::alltoall(*shm_buffer, outgoing, incoming);
  }
  mpi::alltoall(CollectiveCall::blocking(communicator), outgoing, incoming).wait();
}

void reduce(const Communicator& communicator, const Reduction& reduction, int root) {
  if (ShmBuffer* shm_buffer = shm_to_reduce(communicator, reduction)) return shm::reduce(*shm_buffer, reduction, root);
  mpi::reduce(CollectiveCall::blocking(communicator), reduction, root).wait();
}

void allreduce(const Communicator& communicator, const Reduction& reduction) {
  if (ShmBuffer* shm_buffer = shm_to_reduce(communicator, reduction)) return shm::allreduce(*shm_buffer, reduction);
  mpi::allreduce(CollectiveCall::blocking(communicator), reduction).wait();
}

void reduce_scatter(const Communicator& communicator, const Reduction& reduction, const Shares& shares) {
  if (ShmBuffer* shm_buffer = shm_to_reduce(communicator, reduction))
    return shm::reduce_scatter(*shm_buffer, reduction, shares);
  mpi::reduce_scatter(communicator, reduction, shares).wait();
}

}  // namespace tessera::mpi::blocking
