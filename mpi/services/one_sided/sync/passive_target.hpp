#pragma once

#include "mpi/services/one_sided/locks/lock_client.hpp"
#include "mpi/services/one_sided/sync/access_epoch.hpp"
#include "mpi/services/one_sided/sync/pending_accesses.hpp"

namespace tessera::mpi::rma {

// Locks and flushes. A rank may be kProcNull. A lock that fails opens no epoch, and an unlock that fails ends its own.
class PassiveTarget {
 public:
  PassiveTarget(int ranks, const MemoryMap& map, AccessEpoch& epoch, PendingAccesses& pending, LockClient& locks);

  void lock(LockType type, int rank, Assertions assertions);
  void unlock(int rank);
  void lock_all(Assertions assertions);
  void unlock_all();

  void flush(int rank, Completion completion) {
    if (!epoch_.is_passive() || rank == kProcNull || !epoch_.is_open(rank)) return flush_unlocked(rank);
    pending_.flush(rank, completion);
    poll_now_and_then();
  }
  void flush_all(Completion completion);
  void sync();

 private:
  void require_passive() const;
  void require_locked(int rank) const;
  void flush_unlocked(int rank) const;
  void end_lock(int rank);

  // A program may poll a window in a loop of calls that never wait. What it polls for may need a message to be served,
  // or this very core.
  void poll_now_and_then() {
    if (--calls_until_poll_ > 0) return;
    calls_until_poll_ = calls_between_polls_;
    make_progress();
  }

  int ranks_;
  AccessEpoch& epoch_;
  PendingAccesses& pending_;
  LockClient& locks_;
  int open_locks_ = 0;
  int calls_between_polls_;
  int calls_until_poll_ = 1;
};

}  // namespace tessera::mpi::rma
