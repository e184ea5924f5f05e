#include "mpi/engine/progress/threads.hpp"

#include <condition_variable>
#include <mutex>
#include <optional>

#include "mpi/engine/progress/lock.hpp"
#include "support/os/sleeper.hpp"

namespace tessera::mpi {

class WaitingThreads::Follower : public ListNode {
 public:
  explicit Follower(const Condition& awaited) : condition(awaited) {}

  void sleep(const WaitSet& wait_set) {
    // A sleeper costs a descriptor, so only a wait that needs one gets one.
    if (!wait_set.handles.empty() || (Sleeper::kHasFinerTimeouts && wait_set.timeout_us > 0)) sleeper_.emplace();
    const Unlocked unlocked;
    if (sleeper_) return sleeper_->sleep(wait_set.handles, wait_set.timeout_us);
    std::unique_lock lock(mutex_);
    const auto is_woken = [this] { return is_woken_; };
    if (wait_set.timeout_us >= 0) {
      woken_.wait_for(lock, std::chrono::microseconds(wait_set.timeout_us), is_woken);
    } else {
      woken_.wait(lock, is_woken);
    }
  }

  // The follower needs the engine's lock before it can go away, and the caller holds that.
  void wake() {
    unlink();
    if (sleeper_) return sleeper_->wake();
    {
      const std::lock_guard lock(mutex_);
      is_woken_ = true;
    }
    woken_.notify_one();
  }

  const Condition& condition;

 private:
  std::optional<Sleeper> sleeper_;
  std::mutex mutex_;
  std::condition_variable woken_;
  bool is_woken_ = false;
};

void WaitingThreads::sleep_as_poller(const Condition& condition, const WaitSet& wait_set) {
  sleeping_pollers_condition_ = &condition;
  was_poller_woken_ = false;
  try {
    const Unlocked unlocked;
    system_.sleep(wait_set);
  } catch (...) {
    sleeping_pollers_condition_ = nullptr;
    throw;
  }
  sleeping_pollers_condition_ = nullptr;
}

void WaitingThreads::sleep_as_follower(const Condition& condition, const WaitSet& wait_set) {
  Follower follower(condition);
  followers_.push_back(follower);
  follower.sleep(wait_set);
}

void WaitingThreads::wake(bool has_ready_work) {
  for (Follower* next = followers_.first(); next != nullptr;) {
    Follower& follower = *next;
    next = followers_.after(follower);
    if (follower.condition.holds()) follower.wake();
  }
  if (!has_poller() && !followers_.empty()) followers_.first()->wake();
  if (is_poller_asleep() && !was_poller_woken_ && (has_ready_work || sleeping_pollers_condition_->holds())) {
    was_poller_woken_ = true;
    system_.wake();
  }
}

}  // namespace tessera::mpi
