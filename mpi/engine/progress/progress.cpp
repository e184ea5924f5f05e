#include "mpi/engine/progress/progress.hpp"

#include <algorithm>

#include "mpi/base/copy/cache_hints.hpp"
#include "mpi/engine/progress/lock.hpp"
#include "support/os/sleeper.hpp"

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
constexpr std::int64_t kYieldBackOffNs = 30'000'000;

void run_work(Runnable& work) {
  const AnyThreadScope scope(work.suits_any_thread);
  work.run();
}

}  // namespace

// Chooses what to do after each poll that found nothing.
class Progress::BackOff {
 public:
  explicit BackOff(const WaitPolicy& policy) : is_spinning_(policy.spin_ns > 0) {}

  Effort effort() const { return is_spinning_ ? Effort::spinning : Effort::thorough; }

  void idle(Progress& progress, Wait& wait) {
    if (is_spinning_ && ++polls_ % kPollsPerClockReading != 0) {
      if (polls_ > kUnpausedPolls) pause_spinning();
      return;
    }
    const WaitPolicy& policy = progress.policy;
    const std::int64_t now = progress.now_ns();
    if (idle_since_ < 0) idle_since_ = now;
    is_spinning_ = now - idle_since_ < policy.spin_ns;
    if (is_spinning_) return;

    const bool may_yield = now - idle_since_ < policy.spin_ns + policy.yield_ns && now >= progress.no_yields_until_ns_;
    // What comes through a handle or with time is the manager's or another job's, and never urgent.
    if (!may_yield || wait.cause.handle != -1 || wait.cause.recheck_us >= 0) return progress.sleep(wait);
    progress.yield();

    const std::int64_t after = progress.now_ns();
    if (after - now <= std::max(kLostSliceNs, kTurnNs * policy.ranks_per_core)) return;
    // All ranks resume yielding at the same instant; otherwise one would mistake the others' wake-up latency for
    // preemption.
    progress.no_yields_until_ns_ = (after / kYieldBackOffNs + 1) * kYieldBackOffNs;
  }

 private:
  bool is_spinning_;
  unsigned polls_ = 0;
  std::int64_t idle_since_ = -1;
};

bool Progress::run_ready_work() {
  if (ready_.empty()) return false;
  while (Runnable* const work = ready_.pop_front()) run_work(*work);
  return true;
}

[[gnu::always_inline]] inline bool Progress::advance(Effort effort) {
  const bool polled = transports_.poll(effort);
  return (has_ready_work() && run_ready_work()) || polled;
}

// For a thread that need not be the poller.
bool Progress::advance_if_allowed() { return may_poll() ? advance(Effort::thorough) : run_ready_work(); }

void Progress::yield() {
  const Unlocked unlocked;
  system_.yield();
}

void Progress::sleep(Wait& wait) {
  WaitSet wait_set = wait.prepare_to_sleep(now_ns(), long_wait_observer, /*is_poller=*/true);
  if (transports_.arm(wait_set) && !has_ready_work() && !wait.condition.holds()) {
    ++sleeps;
    threads_.sleep_as_poller(wait.condition, wait_set);
  }
  transports_.disarm();
}

template <bool kIsThreaded>
void Progress::poll_until(Wait& wait) {
  const Condition condition = wait.condition;
  for (BackOff back_off(policy);;) {
    const bool advanced = advance(back_off.effort());
    if (condition.holds()) return;
    if (advanced) {
      back_off = BackOff(policy);
    } else {
      back_off.idle(*this, wait);
    }
    if constexpr (kIsThreaded) {
      if (advanced) wake_waiting_threads();
      if (EngineLock::is_contended()) yield();
    } else if (EngineLock::is_on()) {  // by a task, or by a second thread
      return wait_among_threads(wait);
    }
  }
}

void Progress::wait_among_threads(Wait& wait) {
  while (threads_.must_follow() && !wait.condition.holds()) {
    const WaitSet wait_set = wait.prepare_to_sleep(now_ns(), long_wait_observer, /*is_poller=*/false);
    threads_.sleep_as_follower(wait.condition, wait_set);
  }
  if (wait.condition.holds()) return;
  if (background_sleeper_ != nullptr) interrupt_background_sleep();
  const WaitingThreads::PollerRole role(threads_);
  poll_until<true>(wait);
}

void Progress::block_until(Condition condition, const OutsideCause& cause, const Subject& subject) {
  has_polled = true;
  Wait wait(condition, cause, subject);
  if (!EngineLock::is_on()) [[likely]] {
    return poll_until<false>(wait);
  }
  wait_among_threads(wait);
}

bool Progress::progress_towards(Condition condition) {
  has_polled = true;
  int polls = 0;
  for (; polls < kMostPollsPerTest && advance_if_allowed(); ++polls) {
    if (condition.holds()) return true;
  }
  // A program that tests in a loop would otherwise keep the core from whoever it is waiting for.
  if (polls == 0 && (policy.spin_ns == 0 || threads_.is_poller_asleep() || EngineLock::is_contended())) yield();
  return condition.holds();
}

void Progress::poll_in_passing() {
  for (int polls = 0; polls < kMostPollsPerTest && advance_if_allowed();) ++polls;
}

void Progress::make_background_progress() {
  for (int polls = 0; polls < kMostPollsPerTest; ++polls) {
    bool has_advanced = poll_transports();
    List<Runnable> left;
    while (Runnable* const work = ready_.pop_front()) {
      has_advanced = has_advanced || work->suits_any_thread;
      work->suits_any_thread ? run_work(*work) : left.push_back(*work);
    }
    while (Runnable* const work = left.pop_front()) ready_.push_back(*work);
    has_new_work_ = has_advanced;
    if (!has_advanced) return;
  }
}

void Progress::sleep_in_background(const Sleeper& sleeper, Condition is_stopped) {
  if (threads_.has_poller()) return threads_.sleep_as_follower(is_stopped, {});
  WaitSet wait_set;
  background_sleeper_ = &sleeper;
  if (transports_.arm(wait_set)) {
    const Unlocked unlocked;
    sleeper.sleep(wait_set.handles, wait_set.timeout_us);
  }
  if (std::exchange(background_sleeper_, nullptr) != nullptr) transports_.disarm();
}

void Progress::interrupt_background_sleep() {
  transports_.disarm();
  std::exchange(background_sleeper_, nullptr)->wake();
}

void Progress::wake_waiting_threads() {
  if (background_sleeper_ != nullptr && has_new_work_) interrupt_background_sleep();
  threads_.wake(has_ready_work());
}

}  // namespace tessera::mpi
