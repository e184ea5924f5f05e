// Locks and flushes. An epoch ends even if its call reports a refused access.
#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/services/one_sided/sync/epochs.hpp"

namespace tessera::mpi::rma {

namespace {

// A lock that has been ordered, and may not have been granted yet. A thread has at most one, in all its windows.
struct DeferredLock {
  std::thread::id thread;
  TargetQueue* channel;
};

// Never destroyed, for a program may call MPI from its own exit handlers.
auto& deferred_locks = *new std::vector<DeferredLock>;

}  // namespace

// A lock within reach is taken now, since loads and stores may follow. Any other travels with the first accesses.
void Epochs::acquire(int rank, LockType type) {
  await_deferred_lock();
  targets_[rank].held = type;
  Control* const control = map_.part(rank).control;
  if (control == nullptr) {
    channel(rank).add(ActiveMessage::Kind::lock, type);
    return deferred_locks.push_back({std::this_thread::get_id(), &channel(rank)});
  }
  const EpochLock::Ticket ticket = control->epoch_lock.ask(type);
  wait_until([&] { return control->epoch_lock.is_granted(ticket); }, {.is_silent = true});
}

// Locks must be granted in the order of the program's calls, for that order is how it avoids deadlock.
void Epochs::await_deferred_lock() {
  if (deferred_locks.empty()) return;
  const auto own = std::ranges::find(deferred_locks, std::this_thread::get_id(), &DeferredLock::thread);
  if (own == deferred_locks.end()) return;
  TargetQueue& orders = *own->channel;
  deferred_locks.erase(own);
  orders.send();
  await_answer(orders.last_batch());
}

// A refused access is for the next flush or unlock to report.
void Epochs::await_answer(const Ref<Request>& batch) {
  if (batch) wait_until([&] { return batch->is_complete(); });
}

void Epochs::order_unlock(int rank) {
  Target& target = targets_[rank];
  if (!target.held || map_.part(rank).control != nullptr) return;
  std::erase_if(deferred_locks, [&](const DeferredLock& lock) { return lock.channel == target.channel.get(); });
  channel(rank).add(ActiveMessage::Kind::unlock, *std::exchange(target.held, std::nullopt));
}

void Epochs::release(int rank) {
  Target& target = targets_[rank];
  if (!target.held) return;
  Control& control = *map_.part(rank).control;
  control.epoch_lock.release(*std::exchange(target.held, std::nullopt));
  if (!control.has_waiting_tickets) return;
  if (rank == communicator_.rank()) return server_.admit_waiting();
  PeerChannel(communicator_, rank).notify(WindowNotice::released);
}

void Epochs::lock(LockType type, int rank, Assertions assertions) {
  if (mode_ != Mode::locks) begin(Mode::locks);
  if (rank != kProcNull && targets_[rank].state != State::closed) {
    fail(ErrorClass::rma_sync, "this process has locked rank {} already", rank);
  }
  ++locks_;
  if (rank == kProcNull) return;
  targets_[rank].state = State::open;
  if (!assertions.no_check) acquire(rank, type);
}

void Epochs::unlock(int rank) {
  if (mode_ != Mode::locks) reject("there is no MPI_Win_lock to undo");
  std::exception_ptr failure;
  if (rank != kProcNull) {
    if (targets_[rank].state == State::closed) fail(ErrorClass::rma_sync, "rank {} is not locked", rank);
    order_unlock(rank);
    try {
      settle(rank, Completion::remote);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    release(rank);
    targets_[rank].state = State::closed;
  }
  if (--locks_ == 0) mode_ = Mode::none;
  if (failure) std::rethrow_exception(failure);
  let_others_run();
}

void Epochs::require_locks() const {
  if (mode_ != Mode::locks && mode_ != Mode::lock_all) reject("a flush needs MPI_Win_lock or MPI_Win_lock_all");
}

void Epochs::settle(int rank, Completion completion) {
  if (TargetQueue* const orders = targets_[rank].channel.get()) {
    orders->send();
    orders->wait(completion);
  }
  fence_accesses(completion);
}

void Epochs::flush_orders(int rank, Completion completion) {
  require_locks();
  if (rank == kProcNull) return;
  if (targets_[rank].state == State::closed) fail(ErrorClass::rma_sync, "rank {} is not locked", rank);
  settle(rank, completion);
  let_others_run();
}

void Epochs::flush_all(Completion completion) {
  require_locks();
  settle_all(completion);
  let_others_run();
}

void Epochs::sync() {
  let_others_run();
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace tessera::mpi::rma
