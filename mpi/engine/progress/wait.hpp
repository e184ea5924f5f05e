// What a thread waits for, and for how long it may sleep meanwhile.
#pragma once

#include <cstdint>

#include "mpi/base/list.hpp"
#include "mpi/engine/match/envelope.hpp"
#include "mpi/engine/transport/transports.hpp"

namespace tessera::mpi {

class Request;

// Work that must not be done from within a transport's event.
class Runnable : public ListNode {
 public:
  virtual void run() = 0;

  // If not, it may reach a callback of the program's, which must run on one of the program's threads.
  bool suits_any_thread = true;

 protected:
  ~Runnable() = default;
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
  std::intptr_t handle = -1;     // ready when it is worth asking again
  std::int64_t recheck_us = -1;  // such as the clock: no sleep lasts longer
  // Asks whoever will store to shared memory to send a frame too. That side does not fence, so it may miss a
  // request that has only just been made: the first sleep is timed.
  Runnable* before_sleep = nullptr;
};

// What a wait is for, should it have to be explained. With none of these, it is for any transfer under way.
struct Subject {
  const Request* request = nullptr;
  const Envelope* pattern = nullptr;  // of a message, or of what stands for one
  bool is_fence = false;              // the manager's, which only this job's ranks can end
};

class Wait;

inline constexpr std::int64_t kLongWaitMicroseconds = 1'000'000;

// Hears of the waits that have lasted that long, which is where the search for deadlocks starts. All calls come from
// the waiting thread, under the engine's lock.
class LongWaitObserver {
 public:
  virtual void began(const Wait& wait) = 0;
  virtual void ended(const Wait& wait) noexcept = 0;
  // The poller's wait is a long one, and it is about to sleep again.
  virtual void goes_on(WaitSet& wait_set) = 0;

 protected:
  ~LongWaitObserver() = default;
};

// One thread's stay in block_until. A wait that never sleeps pays for none of this.
class Wait {
 public:
  Wait(Condition awaited, const OutsideCause& outside, const Subject& about)
      : condition(awaited), cause(outside), subject(about) {}
  ~Wait() {
    if (told_ != nullptr) [[unlikely]]
      told_->ended(*this);
  }
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;

  // Before each sleep. The observer may be null.
  WaitSet prepare_to_sleep(std::int64_t now_ns, LongWaitObserver* observer, bool is_poller);
  // Since the first sleep began.
  std::int64_t microseconds_until(std::int64_t now_ns) const { return now_ns / 1000 - first_sleep_us_; }

  const Condition condition;
  const OutsideCause& cause;
  const Subject& subject;

 private:
  std::int64_t first_sleep_us_ = -1;
  LongWaitObserver* told_ = nullptr;
};

}  // namespace tessera::mpi
