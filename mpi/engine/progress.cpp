#include "mpi/engine/progress.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "mpi/engine/lock.hpp"
#include "mpi/engine/long_wait.hpp"
#include "mpi/engine/runtime.hpp"
#include "mpi/engine/spinning.hpp"
#include "mpi/engine/transports.hpp"
#include "mpi/engine/waiting_threads.hpp"

namespace tessera::mpi {
namespace {

using Effort = Transports::Effort;

constexpr unsigned kPollsPerClockReading = 64;
// A prompt answer comes within these, and a pause would delay it by a tenth.
constexpr unsigned kUnpausedPolls = 16;
// A call that must not block still returns while peers keep sending.
constexpr int kMostPollsPerTest = 256;
// A yield that lasts this long has gone to a process that computes, and each further one would cost a whole time
// slice. A sleeper, in contrast, takes the core back when it is woken. So we then sleep instead, for a while.
constexpr std::int64_t kLostSliceNs = 1'000'000;
// Where many ranks share a core, a yield also lasts for all the others' turns.
constexpr std::int64_t kTurnNs = 250'000;
constexpr std::int64_t kYieldHolidayNs = 30'000'000;

WaitPolicy policy{};
std::int64_t yield_holiday_end = 0;

std::int64_t now_ns() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

// Sleepers slow everyone down, which a lone yielder would take for a lost slice. So all end their holidays together.
void review_yield(std::int64_t started) {
  const std::int64_t now = now_ns();
  if (now - started <= std::max(kLostSliceNs, kTurnNs * policy.ranks_per_core)) return;
  yield_holiday_end = (now / kYieldHolidayNs + 1) * kYieldHolidayNs;
}

void run(Runnable& work) {
  const AnyThreadScope scope(work.suits_any_thread);
  work.run();
}

bool run_ready_work() {
  if (ready_queue.empty()) return false;
  while (Runnable* work = ready_queue.pop_front()) run(*work);
  return true;
}

bool run_background_work() {
  List<Runnable> left;
  bool has_run = false;
  while (Runnable* work = ready_queue.pop_front()) {
    has_run = has_run || work->suits_any_thread;
    work->suits_any_thread ? run(*work) : left.push_back(*work);
  }
  while (Runnable* work = left.pop_front()) schedule(*work);
  return has_run;
}

[[gnu::always_inline]] inline bool advance(Effort effort) {
  const bool polled = transports.poll(effort);
  return run_ready_work() || polled;
}

// For a thread that need not be the poller.
bool advance_if_allowed() { return is_poller_asleep() ? run_ready_work() : advance(Effort::thorough); }

void yield() {
  const Unlocked unlocked;
  std::this_thread::yield();
}

void sleep(Wait& wait) {
  const Condition condition = wait.condition;
  const OutsideCause& cause = wait.cause;
  Transports::Alarm alarm;
  if (cause.is_silent) alarm.shorten(kNapMicroseconds);
  if (cause.recheck_us >= 0) alarm.shorten(cause.recheck_us);
  if (cause.handle != -1) alarm.handles.push_back(cause.handle);
  wait.prepare_to_sleep(alarm, true);
  if (transports.arm(alarm) && !condition.holds()) {
    ++counters.sleeps;
    sleep_as_poller(condition, alarm);
  }
  transports.disarm();
}

// Chooses what to do after each poll that found nothing.
class Patience {
 public:
  Effort effort() const { return is_spinning_ ? Effort::spinning : Effort::thorough; }

  void idle(Wait& wait) {
    if (is_spinning_ && ++polls_ % kPollsPerClockReading != 0) {
      if (polls_ > kUnpausedPolls) pause_spinning();
      return;
    }
    const std::int64_t now = now_ns();
    if (idle_since_ == 0) idle_since_ = now;
    is_spinning_ = now - idle_since_ < policy.spin_ns;
    if (is_spinning_) return;

    const bool may_yield = now - idle_since_ < policy.spin_ns + policy.yield_ns && now >= yield_holiday_end;
    // What comes through a handle or with time is the manager's or a stranger's, and never urgent.
    if (!may_yield || wait.cause.handle != -1 || wait.cause.recheck_us >= 0) return sleep(wait);
    yield();
    review_yield(now);
  }

 private:
  bool is_spinning_ = policy.spin_ns > 0;
  unsigned polls_ = 0;
  std::int64_t idle_since_ = 0;
};

void wait_among_threads(Wait& wait);

template <bool kIsThreaded>
void poll_until(Wait& wait) {
  const Condition condition = wait.condition;
  Patience patience;
  for (;;) {
    const bool advanced = advance(patience.effort());
    if (condition.holds()) return;
    if (advanced) {
      patience = {};
    } else {
      patience.idle(wait);
    }
    if constexpr (kIsThreaded) {
      if (advanced) wake_waiting_threads();
      if (EngineLock::is_contended()) yield();
    } else if (EngineLock::is_on()) {  // by a task, or by a second thread
      return wait_among_threads(wait);
    }
  }
}

void wait_among_threads(Wait& wait) {
  follow_poller(wait);
  if (wait.condition.holds()) return;
  const PollerRole role;
  poll_until<true>(wait);
}

}  // namespace

void set_wait_policy(WaitPolicy chosen) { policy = chosen; }

void block_until(Condition condition, const OutsideCause& cause, const Subject& subject) {
  has_polled = true;
  Wait wait(condition, cause, subject);
  if (!EngineLock::is_on()) [[likely]] {
    return poll_until<false>(wait);
  }
  wait_among_threads(wait);
}

bool progress_towards(Condition condition) {
  has_polled = true;
  int polls = 0;
  for (; polls < kMostPollsPerTest && advance_if_allowed(); ++polls) {
    if (condition.holds()) return true;
  }
  // A program that tests in a loop would otherwise keep the core from whoever it is waiting for.
  if (polls == 0 && (policy.spin_ns == 0 || is_poller_asleep() || EngineLock::is_contended())) yield();
  return condition.holds();
}

void make_background_progress() {
  for (int polls = 0; polls < kMostPollsPerTest; ++polls) {
    const bool polled = !is_poller_asleep() && transports.poll(Effort::thorough);
    if (!run_background_work() && !polled) return;
  }
}

void poll_in_passing() {
  for (int polls = 0; polls < kMostPollsPerTest && advance_if_allowed();) ++polls;
}

}  // namespace tessera::mpi
