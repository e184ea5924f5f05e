#include "mpi/engine/waiting_threads.hpp"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "mpi/engine/lock.hpp"
#include "mpi/engine/sleeper.hpp"

namespace tessera::mpi {
namespace {

class Follower : public ListNode {
 public:
  explicit Follower(Condition awaited) : condition(awaited) {}

  void sleep(std::int64_t timeout_us) {
    const Unlocked unlocked;
    std::unique_lock lock(mutex_);
    const auto is_woken = [this] { return is_woken_; };
    if (timeout_us >= 0) {
      bell_.wait_for(lock, std::chrono::microseconds(timeout_us), is_woken);
    } else {
      bell_.wait(lock, is_woken);
    }
  }

  // The follower needs the engine's lock before it can go away, and the caller holds that.
  void wake() {
    unlink();
    {
      const std::lock_guard lock(mutex_);
      is_woken_ = true;
    }
    bell_.notify_one();
  }

  const Condition condition;

 private:
  std::mutex mutex_;
  std::condition_variable bell_;
  bool is_woken_ = false;
};

std::thread::id poller;
const Condition* sleeping_pollers_condition = nullptr;
bool is_poller_roused = false;
constinit List<Follower> followers;

// Never destroyed: a thread may still be asleep when the program exits.
Sleeper& sleeper() {
  static auto* const instance = new Sleeper;
  return *instance;
}

// A thread that fell asleep while the lock was biased has not taken the role.
bool has_poller() { return poller != std::thread::id() || is_poller_asleep(); }

}  // namespace

PollerRole::PollerRole() : was_poller_(has_poller()) { poller = std::this_thread::get_id(); }

PollerRole::~PollerRole() {
  if (!was_poller_) poller = {};
}

void follow_poller(Wait& wait) {
  const Condition condition = wait.condition;
  const OutsideCause& cause = wait.cause;
  while (has_poller() && poller != std::this_thread::get_id() && !condition.holds()) {
    Transports::Alarm alarm;
    if (cause.is_silent || cause.handle != -1) alarm.shorten(kNapMicroseconds);
    if (cause.recheck_us >= 0) alarm.shorten(cause.recheck_us);
    wait.prepare_to_sleep(alarm, false);
    Follower follower(condition);
    followers.push_back(follower);
    follower.sleep(alarm.timeout_us);
  }
}

void sleep_as_poller(Condition condition, Transports::Alarm& alarm) {
  Sleeper& bed = sleeper();
  sleeping_pollers_condition = &condition;
  is_poller_roused = false;
  {
    const Unlocked unlocked;
    bed.sleep(alarm.handles, alarm.timeout_us);
  }
  sleeping_pollers_condition = nullptr;
}

bool is_poller_asleep() { return sleeping_pollers_condition != nullptr; }

void wake_waiting_threads() {
  for (Follower* next = followers.first(); next != nullptr;) {
    Follower& follower = *next;
    next = followers.after(follower);
    if (follower.condition.holds()) follower.wake();
  }
  if (!has_poller() && !followers.empty()) followers.first()->wake();
  if (is_poller_asleep() && !is_poller_roused && (!ready_queue.empty() || sleeping_pollers_condition->holds())) {
    is_poller_roused = true;
    sleeper().wake();
  }
}

}  // namespace tessera::mpi
