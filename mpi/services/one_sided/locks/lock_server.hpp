#pragma once

#include <list>
#include <vector>

#include "mpi/engine/progress/task.hpp"
#include "mpi/services/one_sided/locks/node_locks.hpp"

namespace tessera::mpi::rma {

// Takes this rank's epoch lock for the origins that cannot reach it.
class LockServer {
 public:
  LockServer(const Communicator& communicator, const NodeLocks& locks)
      : communicator_(communicator), locks_(locks), control_(*locks.control(communicator.rank())) {}

  // It fails if the lock is broken.
  Task acquire(LockType type);
  bool try_shared() { return control_.epoch_lock.try_shared(); }
  void release(LockType type);
  // To be called whenever the lock has been released, or has broken.
  void resume_waiting();

 private:
  struct Waiting {
    EpochLock::Ticket ticket;
    Ref<Signal> decided;
  };

  Task watch_for_loss(int neighbour);

  const Communicator& communicator_;
  const NodeLocks& locks_;
  Control& control_;
  std::list<Waiting> waiting_;  // in the order of their tickets
  bool has_lost_neighbour_ = false;
  std::vector<Task> watchers_;
};

}  // namespace tessera::mpi::rma
