#include "mpi/services/one_sided/locks/node_locks.hpp"

#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/services/one_sided/messages/peer_channel.hpp"

namespace tessera::mpi::rma {

// Stands from a wait's first sleep to its end. The waiter looks at the lock after it has counted itself, and a releaser
// looks at the count after it has released, all in sequential consistency: so one of them sees the other.
class NodeLocks::SleepNotice final : public Runnable {
 public:
  SleepNotice(Control& awaited, Control& own) : awaited_(awaited), own_(own) {}
  ~SleepNotice() {
    if (!is_placed_) return;
    --awaited_.sleepers;
    --own_.sleeping_waits;
  }

  void run() override {
    if (std::exchange(is_placed_, true)) return;
    ++own_.sleeping_waits;
    ++awaited_.sleepers;
  }

 private:
  Control& awaited_;
  Control& own_;
  bool is_placed_ = false;
};

NodeLocks::NodeLocks(const Communicator& communicator, const MemoryMap& map) : communicator_(communicator), map_(map) {
  for (int rank = 0; rank < communicator.size(); ++rank) {
    if (rank != communicator.rank() && control(rank) != nullptr) neighbours_.push_back(rank);
  }
}

bool NodeLocks::await_slowly(int rank, EpochLock::Ticket ticket, Deadline deadline) const {
  Control& awaited = *control(rank);
  SleepNotice notice(awaited, *control(communicator_.rank()));
  const auto is_decided = [&] {
    return awaited.epoch_lock.is_granted(ticket) || awaited.is_broken || has_lost_neighbour();
  };
  if (!wait_by(deadline, is_decided, {.before_sleep = &notice})) return false;
  if (awaited.epoch_lock.is_granted(ticket)) return true;
  mark_broken(rank);
  reject_broken_lock(rank);
}

bool NodeLocks::has_lost_neighbour() const {
  return protocol_state().has_losses &&
         std::ranges::any_of(neighbours_, [this](int rank) { return bool{PeerChannel(communicator_, rank).loss()}; });
}

void NodeLocks::mark_broken(int rank) const {
  if (control(rank)->is_broken.exchange(true)) return;
  wake_sleepers();
  PeerChannel(communicator_, rank).notify(WindowNotice::lock_changed);
}

void NodeLocks::wake_sleepers() const {
  for (const int rank : neighbours_) {
    if (control(rank)->sleeping_waits != 0) communicator_.peer(rank).wake();
  }
}

void reject_broken_lock(int rank) {
  fail(ErrorClass::proc_aborted, "rank {} cannot be locked, since a lost process may have held its lock", rank);
}

}  // namespace tessera::mpi::rma
