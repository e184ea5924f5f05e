// Moving messages, and waiting for them: spin briefly, yield, then sleep until a transport wakes us.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "mpi/engine/progress/system.hpp"
#include "mpi/engine/progress/threads.hpp"
#include "mpi/engine/progress/wait.hpp"
#include "mpi/engine/transport/transports.hpp"

namespace tessera {
class Sleeper;
}

namespace tessera::mpi {

struct WaitPolicy {
  std::int64_t spin_ns = 0;
  std::int64_t yield_ns = 0;
  int ranks_per_core = 0;
};

class Progress {
 public:
  Progress(Transports& transports, System& system) : transports_(transports), system_(system), threads_(system) {}

  void schedule(Runnable& work) {
    ready_.push_back(work);
    has_new_work_ = true;
  }
  bool has_ready_work() const { return !ready_.empty(); }
  bool run_ready_work();

  void block_until(Condition condition, const OutsideCause& cause, const Subject& subject);
  // Makes what progress it can without blocking, and stops early if the condition comes to hold.
  bool progress_towards(Condition condition);
  // For a blocking call that had no need to wait. Unlike the above, it never yields the core.
  void poll_in_passing();
  // Takes in what has come, and runs no task.
  bool poll_transports() { return may_poll() && transports_.poll(Transports::Effort::thorough); }

  // For a thread of the library's own, which leaves alone the work that does not suit it.
  void make_background_progress();
  // Returns when there may be such work, when a thread of the program's has made or ended a wait, or when the sleeper
  // is woken. The thread is never the poller, or each message for the program would cost a switch between the two.
  void sleep_in_background(const Sleeper& sleeper, Condition is_stopped);

  // For whoever has changed anything that another thread may be waiting for.
  void wake_waiting_threads();

  std::int64_t now_ns() const { return system_.now_ns(); }

  WaitPolicy policy;
  LongWaitObserver* long_wait_observer = nullptr;
  // Set by every poll for a wait or a test, and cleared by whoever wants to know of the next.
  bool has_polled = false;
  bool is_in_any_thread_scope = false;
  // The detached requests that delay MPI_Finalize and are still under way.
  std::size_t detached_requests = 0;
  std::uint64_t sleeps = 0;

 private:
  class BackOff;

  bool may_poll() {
    if (background_sleeper_ != nullptr) [[unlikely]]
      interrupt_background_sleep();
    return !threads_.is_poller_asleep();
  }
  void interrupt_background_sleep();

  bool advance(Transports::Effort effort);
  bool advance_if_allowed();
  template <bool kIsThreaded>
  void poll_until(Wait& wait);
  void wait_among_threads(Wait& wait);
  void yield();
  void sleep(Wait& wait);

  Transports& transports_;
  System& system_;
  List<Runnable> ready_;
  bool has_new_work_ = false;
  WaitingThreads threads_;
  const Sleeper* background_sleeper_ = nullptr;  // while that thread has the transports armed
  std::int64_t no_yields_until_ns_ = 0;
};

// The part of the engine that calls are now for; see Engine::make_current.
template <class Part>
inline constinit Part* current = nullptr;

inline Progress& progress() { return *current<Progress>; }

// Tasks that start while one of these stands suit any thread, and so do those that they start. They must not block.
class AnyThreadScope {
 public:
  explicit AnyThreadScope(bool is_open = true) : was_open_(std::exchange(progress().is_in_any_thread_scope, is_open)) {}
  ~AnyThreadScope() { progress().is_in_any_thread_scope = was_open_; }
  AnyThreadScope(const AnyThreadScope&) = delete;
  AnyThreadScope& operator=(const AnyThreadScope&) = delete;

 private:
  bool was_open_;
};

template <class Predicate>
void wait_until(const Predicate& predicate, OutsideCause cause = {}, Subject subject = {}) {
  if (!predicate()) progress().block_until(Condition(predicate), cause, subject);
}

// For MPI_Test and its kin: tells whether the predicate holds after some progress.
template <class Predicate>
bool test_for(const Predicate& predicate) {
  return predicate() || progress().progress_towards(Condition(predicate));
}

inline void make_progress() {
  test_for([] { return false; });
}

}  // namespace tessera::mpi
