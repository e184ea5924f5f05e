#include "mpi/services/one_sided/locks/lock_client.hpp"

#include <algorithm>
#include <thread>
#include <utility>

#include "mpi/services/first_error.hpp"

namespace tessera::mpi::rma {
namespace {

// It doubles at each new start, so that long exclusive epochs cannot starve MPI_Win_lock_all.
constexpr std::chrono::microseconds kFirstTimeout{2'000};
constexpr std::chrono::microseconds kLongestTimeout{1'000'000};

// A lock request that is queued, and may not have been granted yet. A thread has at most one, in all its windows.
struct DeferredLock {
  std::thread::id thread;
  TargetQueue* queue;
};

// Never destroyed, for a program may call MPI from its own exit handlers.
auto& deferred_locks = *new std::vector<DeferredLock>;

// Locks must be granted in the order of the program's calls, for that order is how it avoids deadlock. A failure is for
// that window's next flush or unlock to report.
void await_deferred_lock() {
  if (deferred_locks.empty()) return;
  const auto own = std::ranges::find(deferred_locks, std::this_thread::get_id(), &DeferredLock::thread);
  if (own == deferred_locks.end()) return;
  TargetQueue& queue = *own->queue;
  deferred_locks.erase(own);
  const Ref<Request> batch = queue.send();
  wait_until([&] { return batch->is_complete(); });
}

}  // namespace

void LockClient::request(int rank, LockType type) {
  targets_[rank].held = type;
  if (Control* const control = node_.control(rank)) {
    targets_[rank].ticket = control->epoch_lock.ask(type);
  } else {
    pending_.queue(rank).add(ActiveMessage::Kind::lock, type);
  }
}

// False if the deadline comes first.
bool LockClient::await(int rank, Deadline deadline) {
  if (node_.control(rank) == nullptr) {
    const Ref<Request> batch = pending_.queue(rank).send();
    if (!wait_by(deadline, [&] { return batch->is_complete(); })) return false;
    batch->throw_if_failed();
    return true;
  }
  try {
    return node_.await(rank, targets_[rank].ticket, deadline);
  } catch (const Error&) {
    targets_[rank].held.reset();
    throw;
  }
}

// A lock within reach is taken now, since loads and stores may follow. Any other travels with the first accesses.
void LockClient::acquire(int rank, LockType type) {
  await_deferred_lock();
  request(rank, type);
  if (node_.control(rank) != nullptr) {
    await(rank);
  } else {
    deferred_locks.push_back({std::this_thread::get_id(), &pending_.queue(rank)});
  }
}

void LockClient::acquire_all() {
  await_deferred_lock();
  try {
    acquire_in_order(try_all());
  } catch (const Error&) {
    release_between(0, communicator_.size());
    // The queues would report the same failure again.
    FirstError().attempt([this] { pending_.flush_all(Completion::remote); });
    throw;
  }
}

// One round trip for all targets. Returns the position of the first that refused, and holds only those before it.
int LockClient::try_all() {
  const int size = communicator_.size();
  for (int rank = 0; rank < size; ++rank) {
    if (Control* const control = node_.control(rank)) {
      targets_[rank].was_granted = control->epoch_lock.try_shared() ? 1 : 0;
    } else {
      targets_[rank].was_granted = 0;
      pending_.queue(rank).add_try_lock(targets_[rank].was_granted);
    }
  }
  FirstError error;
  error.attempt([this] { pending_.flush_all(Completion::local); });

  int first_refusal = size;
  for (int position = 0; position < size; ++position) {
    Target& target = targets_[rank_at(position)];
    if (target.was_granted != 0) {
      target.held = LockType::shared;
    } else {
      first_refusal = std::min(first_refusal, position);
    }
  }
  error.throw_if_any();
  release_between(first_refusal, size);
  return first_refusal;
}

// A program may take its own locks in another order, so a wait that lasts too long releases all and starts again. It
// then tries the other direction, and keeps it for later calls: nearly all programs lock in rising or in falling order.
void LockClient::acquire_in_order(int first) {
  std::chrono::microseconds timeout = kFirstTimeout;
  for (int position = first; position < communicator_.size();) {
    const int rank = rank_at(position);
    request(rank, LockType::shared);
    if (await(rank, position == 0 ? Deadline() : std::chrono::steady_clock::now() + timeout)) {
      ++position;
      continue;
    }
    release_between(0, position);
    await(rank);  // A ticket cannot be given back before it is granted.
    release_between(position, position + 1);
    position = 0;
    is_falling_ = !is_falling_;
    timeout = std::min(2 * timeout, kLongestTimeout);
  }
}

void LockClient::release_between(int first, int end) {
  for (int position = first; position < end; ++position) {
    const int rank = rank_at(position);
    queue_release(rank);
    if (pending_.has_queue(rank)) pending_.queue(rank).send();
    finish_release(rank);
  }
}

void LockClient::queue_release(int rank) {
  Target& target = targets_[rank];
  if (!target.held || node_.control(rank) != nullptr) return;
  TargetQueue& queue = pending_.queue(rank);
  std::erase_if(deferred_locks, [&](const DeferredLock& lock) { return lock.queue == &queue; });
  target.held.reset();
  queue.add(ActiveMessage::Kind::unlock);
}

void LockClient::finish_release(int rank) {
  Target& target = targets_[rank];
  if (!target.held) return;
  node_.release(rank, *std::exchange(target.held, std::nullopt));
  if (!node_.control(rank)->has_waiting_tickets) return;
  if (rank == communicator_.rank()) return server_.resume_waiting();
  PeerChannel(communicator_, rank).notify(WindowNotice::lock_changed);
}

}  // namespace tessera::mpi::rma
