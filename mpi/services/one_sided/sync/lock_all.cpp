// MPI_Win_lock_all. It tries all targets at once, which takes one round trip unless an exclusive lock is in the way.
// From the first refusal on it waits for each target in rising order. A program may take its own locks in another
// order, so a wait that lasts too long gives everything back and starts again.
#include <algorithm>
#include <chrono>

#include "mpi/services/one_sided/sync/epochs.hpp"

namespace tessera::mpi::rma {
namespace {

using Clock = std::chrono::steady_clock;

// It doubles at each new start, so that long exclusive epochs cannot starve the call.
constexpr std::chrono::microseconds kFirstTimeout{2'000};
constexpr std::chrono::microseconds kLongestTimeout{1'000'000};

}  // namespace

void Epochs::lock_all(Assertions assertions) {
  begin(Mode::lock_all);
  for (Target& target : targets_) target.state = State::open;
  if (assertions.no_check) return;
  await_deferred_lock();
  std::chrono::microseconds timeout = kFirstTimeout;
  for (int rank = try_lock_all(); rank < communicator_.size();) {
    if (lock_next(rank++, timeout)) continue;
    rank = 0;
    timeout = std::min(2 * timeout, kLongestTimeout);
  }
}

// Returns the first rank that refused, and holds only those below it.
int Epochs::try_lock_all() {
  const int size = communicator_.size();
  for (int rank = 0; rank < size; ++rank) {
    if (Control* const control = map_.part(rank).control) {
      targets_[rank].was_granted = control->epoch_lock.try_shared();
    } else {
      channel(rank).add_try_lock(targets_[rank].was_granted);
      channel(rank).send();
    }
  }
  int first_refusal = size;
  for (int rank = 0; rank < size; ++rank) {
    if (map_.part(rank).control == nullptr) await_answer(channel(rank).last_batch());
    if (!targets_[rank].was_granted) first_refusal = std::min(first_refusal, rank);
    if (targets_[rank].was_granted) targets_[rank].held = LockType::shared;
  }
  give_back(first_refusal, size);
  return first_refusal;
}

// With all lower ranks held. If it returns false, none is held any more.
bool Epochs::lock_next(int rank, std::chrono::microseconds timeout) {
  Control* const control = map_.part(rank).control;
  EpochLock::Ticket ticket{};
  Ref<Request> reply;
  if (control != nullptr) {
    ticket = control->epoch_lock.ask(LockType::shared);
  } else {
    channel(rank).add(ActiveMessage::Kind::lock, LockType::shared);
    channel(rank).send();
    reply = channel(rank).last_batch();
  }
  const auto is_granted = [&] { return reply ? reply->is_complete() : control->epoch_lock.is_granted(ticket); };

  const Clock::time_point deadline = Clock::now() + timeout;
  wait_until([&] { return is_granted() || Clock::now() >= deadline; },
             {.is_silent = !reply, .recheck_us = timeout.count()});
  const bool must_start_again = rank > 0 && !is_granted();
  if (must_start_again) give_back(0, rank);
  wait_until(is_granted, {.is_silent = !reply});
  targets_[rank].held = LockType::shared;
  if (must_start_again) give_back(rank, rank + 1);
  return !must_start_again;
}

void Epochs::give_back(int first, int end) {
  for (int rank = first; rank < end; ++rank) {
    order_unlock(rank);
    if (TargetQueue* const orders = targets_[rank].channel.get()) orders->send();
    release(rank);
  }
}

void Epochs::unlock_all() {
  if (mode_ != Mode::lock_all) reject("there is no MPI_Win_lock_all to undo");
  for (int rank = 0; rank < communicator_.size(); ++rank) order_unlock(rank);
  const std::exception_ptr failure = try_settle_all(Completion::remote);
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    release(rank);
    targets_[rank].state = State::closed;
  }
  mode_ = Mode::none;
  if (failure) std::rethrow_exception(failure);
  let_others_run();
}

}  // namespace tessera::mpi::rma
