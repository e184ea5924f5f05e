// After work the thread polls between timed sleeps, which double. Past the longest it sleeps until it is needed.
#include "mpi/engine/progress/background_thread.hpp"

#include <algorithm>
#include <cstdint>
#include <thread>
#include <utility>

#include "mpi/engine/progress/lock.hpp"
#include "mpi/engine/progress/progress.hpp"
#include "support/os/sleeper.hpp"

namespace tessera::mpi {
namespace {

constexpr std::int64_t kShortestSleepUs = 20;
// A program that keeps calling MPI ends each untimed sleep at once, and so pays for a wake-up this often.
constexpr std::int64_t kLongestSleepUs = 2000;

// The engine's lock guards these.
int users = 0;
int work_under_way = 0;
std::uint64_t work_begun = 0;

class Thread {
 public:
  ~Thread() {
    is_stopped_ = true;
    sleeper_.wake();
    const Unlocked unlocked;
    thread_.join();
  }

 private:
  void run() {
    const EngineLock lock;
    const auto is_stopped = [this] { return is_stopped_; };
    for (std::int64_t sleep_us = kLongestSleepUs; !is_stopped_;) {
      sleep_for(sleep_us);
      bool is_needed = poll() || (work_under_way > 0 && sleep_us == kShortestSleepUs);
      if (!is_needed && sleep_us == kLongestSleepUs && !is_stopped_) {
        progress().sleep_in_background(sleeper_, Condition(is_stopped));
        is_needed = poll();
      }
      sleep_us = is_needed ? kShortestSleepUs : std::min(2 * sleep_us, kLongestSleepUs);
    }
  }

  void sleep_for(std::int64_t microseconds) const {
    const Unlocked unlocked;
    sleeper_.sleep({}, microseconds);
  }

  // Returns whether it has served a peer.
  static bool poll() {
    const std::uint64_t before = work_begun;
    progress().make_background_progress();
    return work_begun != before;
  }

  Sleeper sleeper_;
  bool is_stopped_ = false;
  std::thread thread_{[this] { run(); }};
};

// Not an object, which a program that exits without MPI_Finalize would destroy.
Thread* only_thread = nullptr;

}  // namespace

BackgroundThread::BackgroundThread() {
  if (only_thread == nullptr) {
    EngineLock::switch_on();
    only_thread = new Thread;
  }
  ++users;
}

BackgroundThread::~BackgroundThread() {
  if (--users == 0) stop();
}

bool BackgroundThread::is_running() { return only_thread != nullptr; }

void BackgroundThread::stop() { delete std::exchange(only_thread, nullptr); }

BackgroundThread::Work::Work() {
  ++work_under_way;
  ++work_begun;
}

BackgroundThread::Work::~Work() { --work_under_way; }

}  // namespace tessera::mpi
