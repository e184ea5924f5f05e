#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "mpi/services/one_sided/memory_map.hpp"
#include "mpi/services/one_sided/messages/server.hpp"
#include "mpi/services/one_sided/messages/target_queue.hpp"

namespace tessera::mpi::rma {

struct Assertions {
  bool no_check = false;
  bool no_store = false;
  bool no_put = false;
  bool no_precede = false;
  bool no_succeed = false;
};

// One process's synchronisation of a window: which targets it may access now, and what it still owes them.
// Every call throws ErrorClass::rma_sync if it does not fit the epoch that is open. A rank may be kProcNull.
class Epochs {
 public:
  Epochs(const Communicator& communicator, const MemoryMap& map, Server& server);

  void fence(Assertions assertions);

  void post(const Group& origins, Assertions assertions);
  void start(const Group& targets, Assertions assertions);
  void complete();
  void wait();
  bool test();

  void lock(LockType type, int rank, Assertions assertions);
  void unlock(int rank);
  void lock_all(Assertions assertions);
  void unlock_all();
  void flush(int rank, Completion completion) {
    const bool is_locked = mode_ >= Mode::locks && rank != kProcNull && targets_[rank].state == State::open;
    if (!is_locked || targets_[rank].channel) return flush_orders(rank, completion);
    fence_accesses(completion);
    let_others_run();
  }
  void flush_all(Completion completion);
  void sync();

  // Before each access.
  bool is_open(int rank) const { return targets_[rank].state == State::open || mode_ == Mode::fence; }
  void admit(int rank) {
    if (!is_open(rank)) admit_first(rank);
  }
  void admit_null() const;
  // After a put or an accumulate. The update lock is no substitute: a later load may pass its release.
  void note_store() { has_unfenced_stores_ = true; }

  // Whether the targets are sure to call MPI before an access must be complete.
  bool are_targets_active() const { return mode_ == Mode::fence || mode_ == Mode::started; }
  TargetQueue& channel(int rank);
  bool has_orders_under_way(int rank) const { return targets_[rank].channel && !targets_[rank].channel->is_idle(); }

  // For freeing the window.
  void check_all_closed() const;
  void drain();

 private:
  // A fence opens an epoch only if an access follows it.
  enum class Mode : std::uint8_t { none, after_fence, fence, started, locks, lock_all };
  enum class State : std::uint8_t { closed, open, awaiting_post };

  struct Target {
    State state = State::closed;
    std::optional<LockType> held;  // empty if the lock was only asserted
    bool was_granted = false;      // the answer to the last try
    std::unique_ptr<TargetQueue> channel;
    Ref<Request> post;
  };

  [[noreturn]] void reject(const char* complaint) const;
  void begin(Mode mode);
  void require_locks() const;
  std::vector<int> ranks_of(const Group& group) const;
  bool has_exposure_ended() const { return server_.completions() >= completions_due_; }

  void admit_first(int rank);
  void acquire(int rank, LockType type);
  static void await_deferred_lock();
  static void await_answer(const Ref<Request>& batch);
  int try_lock_all();
  bool lock_next(int rank, std::chrono::microseconds timeout);
  void give_back(int first, int end);
  void order_unlock(int rank);
  void release(int rank);
  void settle(int rank, Completion completion);
  std::exception_ptr try_settle_all(Completion completion);
  void settle_all(Completion completion);
  void flush_orders(int rank, Completion completion);

  // A get's loads come before whatever follows. So do the stores of the others, once they must be complete remotely.
  void fence_accesses(Completion completion) {
    if (completion == Completion::remote && std::exchange(has_unfenced_stores_, false)) {
      std::atomic_thread_fence(std::memory_order_seq_cst);
    } else {
      std::atomic_thread_fence(std::memory_order_acquire);
    }
  }

  // A program may poll a window in a loop of calls that never wait. What it polls for may need a message to be served,
  // or this very core.
  void let_others_run() {
    if (--calls_until_poll_ > 0) return;
    calls_until_poll_ = calls_between_polls_;
    make_progress();
  }

  const Communicator& communicator_;
  const MemoryMap& map_;
  Server& server_;
  Mode mode_ = Mode::none;
  std::vector<Target> targets_;
  std::vector<TargetQueue*> channels_;
  std::vector<int> started_;
  int locks_ = 0;
  bool is_exposed_ = false;
  std::uint64_t completions_due_ = 0;
  bool has_unfenced_stores_ = false;
  int calls_between_polls_;
  int calls_until_poll_ = 1;
};

}  // namespace tessera::mpi::rma
