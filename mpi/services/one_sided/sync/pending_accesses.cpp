#include "mpi/services/one_sided/sync/pending_accesses.hpp"

#include "mpi/services/first_error.hpp"

namespace tessera::mpi::rma {

TargetQueue& PendingAccesses::queue(int rank) {
  Target& target = targets_[rank];
  if (!target.queue) target.queue = std::make_unique<TargetQueue>(PeerChannel(communicator_, rank), map_.part(rank));
  if (!std::exchange(target.is_listed, true)) busy_.push_back(rank);
  return *target.queue;
}

void PendingAccesses::flush_queue(int rank, Completion completion) {
  targets_[rank].queue->send();
  targets_[rank].queue->wait(completion);
}

void PendingAccesses::flush_all(Completion completion) {
  fence(completion);
  if (busy_.empty()) return;
  // A copy, since other threads may change the list during a wait.
  const PooledVector<int> ranks(busy_.begin(), busy_.end());
  for (const int rank : ranks) targets_[rank].queue->send();
  FirstError error;
  for (const int rank : ranks) error.attempt([&] { targets_[rank].queue->wait(completion); });

  std::erase_if(busy_, [this](int rank) {
    targets_[rank].is_listed = has_messages_for(rank);
    return !targets_[rank].is_listed;
  });
  error.throw_if_any();
}

}  // namespace tessera::mpi::rma
