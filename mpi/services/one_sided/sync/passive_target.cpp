#include "mpi/services/one_sided/sync/passive_target.hpp"

#include <atomic>

#include "mpi/engine/engine.hpp"
#include "mpi/services/first_error.hpp"

namespace tessera::mpi::rma {

PassiveTarget::PassiveTarget(int ranks, const MemoryMap& map, AccessEpoch& epoch, PendingAccesses& pending,
                             LockClient& locks)
    : ranks_(ranks),
      epoch_(epoch),
      pending_(pending),
      locks_(locks),
      calls_between_polls_(job().is_oversubscribed || !map.is_all_mapped() ? 8 : 256) {}

void PassiveTarget::lock(LockType type, int rank, Assertions assertions) {
  if (epoch_.mode() != AccessEpoch::Mode::locks) epoch_.begin(AccessEpoch::Mode::locks);
  if (rank != kProcNull && epoch_.is_open(rank)) {
    fail(ErrorClass::rma_sync, "this process has locked rank {} already", rank);
  }
  ++open_locks_;
  if (rank == kProcNull) return;
  epoch_.open(rank);
  try {
    if (!assertions.no_check) locks_.acquire(rank, type);
  } catch (const Error&) {
    end_lock(rank);
    throw;
  }
}

void PassiveTarget::unlock(int rank) {
  if (epoch_.mode() != AccessEpoch::Mode::locks) epoch_.reject("there is no MPI_Win_lock to undo");
  FirstError error;
  if (rank != kProcNull) {
    require_locked(rank);
    locks_.queue_release(rank);
    error.attempt([&] { pending_.flush(rank, Completion::remote); });
    locks_.finish_release(rank);
  }
  end_lock(rank);
  error.throw_if_any();
  poll_now_and_then();
}

void PassiveTarget::end_lock(int rank) {
  if (rank != kProcNull) epoch_.close(rank);
  if (--open_locks_ == 0) epoch_.end();
}

void PassiveTarget::lock_all(Assertions assertions) {
  epoch_.begin(AccessEpoch::Mode::lock_all);
  try {
    if (!assertions.no_check) locks_.acquire_all();
  } catch (const Error&) {
    epoch_.end();
    throw;
  }
  for (int rank = 0; rank < ranks_; ++rank) epoch_.open(rank);
}

void PassiveTarget::unlock_all() {
  if (epoch_.mode() != AccessEpoch::Mode::lock_all) epoch_.reject("there is no MPI_Win_lock_all to undo");
  for (int rank = 0; rank < ranks_; ++rank) locks_.queue_release(rank);
  FirstError error;
  error.attempt([this] { pending_.flush_all(Completion::remote); });
  for (int rank = 0; rank < ranks_; ++rank) {
    locks_.finish_release(rank);
    epoch_.close(rank);
  }
  epoch_.end();
  error.throw_if_any();
  poll_now_and_then();
}

void PassiveTarget::require_passive() const {
  if (!epoch_.is_passive()) epoch_.reject("a flush needs MPI_Win_lock or MPI_Win_lock_all");
}

void PassiveTarget::require_locked(int rank) const {
  if (!epoch_.is_open(rank)) fail(ErrorClass::rma_sync, "rank {} is not locked", rank);
}

// Throws, unless the rank is kProcNull.
void PassiveTarget::flush_unlocked(int rank) const {
  require_passive();
  if (rank != kProcNull) require_locked(rank);
}

void PassiveTarget::flush_all(Completion completion) {
  require_passive();
  pending_.flush_all(completion);
  poll_now_and_then();
}

void PassiveTarget::sync() {
  poll_now_and_then();
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace tessera::mpi::rma
