#pragma once

#include <optional>
#include <vector>

#include "mpi/services/one_sided/locks/lock_server.hpp"
#include "mpi/services/one_sided/sync/pending_accesses.hpp"

namespace tessera::mpi::rma {

// An origin's side of the epoch locks. It takes those within reach itself, and asks the targets for the others.
class LockClient {
 public:
  LockClient(const Communicator& communicator, const NodeLocks& node, LockServer& server, PendingAccesses& pending)
      : communicator_(communicator), node_(node), server_(server), pending_(pending), targets_(communicator.size()) {}

  // If either throws, it has taken nothing. The second takes shared locks.
  void acquire(int rank, LockType type);
  void acquire_all();

  // An unlock is these two with a flush between them. A distant target releases its lock after the accesses in its
  // queue, and a lock within reach is released once they are complete. Both do nothing for a lock that is not held.
  void queue_release(int rank);
  void finish_release(int rank);

 private:
  struct Target {
    std::optional<LockType> held;  // or asked for
    EpochLock::Ticket ticket{};    // of a lock within reach
    std::uint8_t was_granted = 0;  // the reply to the last try
  };

  void request(int rank, LockType type);
  bool await(int rank, Deadline deadline = std::nullopt);
  // MPI_Win_lock_all goes through the ranks by position, and these take and give positions.
  int rank_at(int position) const { return is_falling_ ? communicator_.size() - 1 - position : position; }
  int try_all();
  void acquire_in_order(int first);
  void release_between(int first, int end);

  const Communicator& communicator_;
  const NodeLocks& node_;
  LockServer& server_;
  PendingAccesses& pending_;
  std::vector<Target> targets_;
  bool is_falling_ = false;
};

}  // namespace tessera::mpi::rma
