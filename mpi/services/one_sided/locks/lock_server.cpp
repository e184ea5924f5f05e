#include "mpi/services/one_sided/locks/lock_server.hpp"

#include "mpi/services/one_sided/messages/peer_channel.hpp"

namespace tessera::mpi::rma {

// The flag is raised before the lock is looked at again, and a releaser looks at the flag afterwards.
Task LockServer::acquire(LockType type) {
  const EpochLock::Ticket ticket = control_.epoch_lock.ask(type);
  if (control_.epoch_lock.is_granted(ticket)) co_return;
  if (watchers_.empty()) {
    for (const int neighbour : locks_.neighbours()) watchers_.push_back(watch_for_loss(neighbour));
  }
  const Ref<Signal> decided = make_ref<Signal>();
  waiting_.push_back({ticket, decided});
  control_.has_waiting_tickets = true;
  resume_waiting();
  co_await *decided;
  if (!control_.epoch_lock.is_granted(ticket)) reject_broken_lock(communicator_.rank());
}

void LockServer::release(LockType type) {
  locks_.release(communicator_.rank(), type);
  resume_waiting();
}

void LockServer::resume_waiting() {
  if (waiting_.empty()) return;
  for (; !waiting_.empty(); waiting_.pop_front()) {
    if (!control_.epoch_lock.is_granted(waiting_.front().ticket)) {
      if (has_lost_neighbour_) locks_.mark_broken(communicator_.rank());
      if (!control_.is_broken) return;
    }
    waiting_.front().decided->complete();
  }
  control_.has_waiting_tickets = false;
}

Task LockServer::watch_for_loss(int neighbour) {
  const coll::PendingMessage never = PeerChannel(communicator_, neighbour).receive(Tag::never, Buffer());
  co_await never.request().settled();
  has_lost_neighbour_ = true;
  resume_waiting();
}

}  // namespace tessera::mpi::rma
