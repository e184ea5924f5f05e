// Moving messages, and waiting for them: spin briefly, yield, then sleep until a transport wakes us.
#pragma once

#include <cstdint>
#include <utility>

#include "mpi/engine/list.hpp"

namespace tessera::mpi {

// Work that must not be done from within a transport's event.
class Runnable : public ListNode {
 public:
  virtual void run() = 0;

  // If not, it may reach a callback of the program's, which must run on one of the program's threads.
  bool suits_any_thread = true;

 protected:
  ~Runnable() = default;
};

inline constinit List<Runnable> ready_queue;

inline void schedule(Runnable& work) { ready_queue.push_back(work); }

// Tasks that start while one of these stands suit any thread, and so do those that they start. They must not block.
class AnyThreadScope {
 public:
  explicit AnyThreadScope(bool is_open = true) : was_open_(std::exchange(is_open_, is_open)) {}
  ~AnyThreadScope() { is_open_ = was_open_; }
  AnyThreadScope(const AnyThreadScope&) = delete;
  AnyThreadScope& operator=(const AnyThreadScope&) = delete;

  static bool is_open() { return is_open_; }

 private:
  static inline bool is_open_ = false;
  bool was_open_;
};

// A borrowed predicate. It must be cheap and have no effect, for any thread that holds the lock may ask it.
class Condition {
 public:
  template <class Predicate>
  explicit Condition(const Predicate& predicate)
      : predicate_(&predicate),
        ask_([](const void* asked) -> bool { return (*static_cast<const Predicate*>(asked))(); }) {}

  bool holds() const { return ask_(predicate_); }

 private:
  const void* predicate_;
  bool (*ask_)(const void*);
};

// What, besides messages and this process's own threads, can make a condition true.
struct OutsideCause {
  bool is_silent = false;        // such as a store to shared memory: sleep is cut into short naps
  std::intptr_t handle = -1;     // ready when it is worth asking again
  std::int64_t recheck_us = -1;  // such as the clock: no sleep lasts longer
  // Asks whoever will store to shared memory to send a frame too. That side need not fence, so it may miss a
  // request that has only just been made: the first sleep is cut short.
  Runnable* before_sleep = nullptr;
};

struct Envelope;
class Request;

// What a wait is for, should it have to be explained. With none of these, it is for any transfer under way.
struct Subject {
  const Request* request = nullptr;
  const Envelope* pattern = nullptr;  // of a message, or of what stands for one
  bool is_fence = false;              // the manager's, which only this job's ranks can end
};

void block_until(Condition condition, const OutsideCause& cause, const Subject& subject);
// Makes what progress it can without blocking, and stops early if the condition comes to hold.
bool progress_towards(Condition condition);

template <class Predicate>
void wait_until(const Predicate& predicate, OutsideCause cause = {}, Subject subject = {}) {
  if (!predicate()) block_until(Condition(predicate), cause, subject);
}

// For MPI_Test and its kin: tells whether the predicate holds after some progress.
template <class Predicate>
bool test_for(const Predicate& predicate) {
  return predicate() || progress_towards(Condition(predicate));
}

inline void make_progress() {
  test_for([] { return false; });
}

// The same for a thread of the library's own, which leaves alone the work that does not suit it.
void make_background_progress();

// Set by every poll for a wait or a test, and cleared by whoever wants to know of the next.
inline constinit bool has_polled = false;
// For a blocking call that had no need to wait. Unlike make_progress, it never yields the core.
void poll_in_passing();

struct WaitPolicy {
  std::int64_t spin_ns;
  std::int64_t yield_ns;
  int ranks_per_core;
};
void set_wait_policy(WaitPolicy policy);

}  // namespace tessera::mpi
