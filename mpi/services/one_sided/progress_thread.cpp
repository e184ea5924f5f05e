// The thread naps and polls, and never waits on the transports. If it did, it would be the engine's poller, and every
// message for the program's own thread would cost a switch between the two.
#include "mpi/services/one_sided/progress_thread.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>

#include "mpi/engine/lock.hpp"
#include "mpi/engine/progress.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "mpi/objects/waits/reporter.hpp"

namespace tessera::mpi::rma {
namespace {

constexpr std::chrono::microseconds kShortestNap{20};
constexpr std::chrono::microseconds kLongestNap{2000};

// The engine's lock guards these.
int users = 0;
int work_under_way = 0;
std::uint64_t work_done = 0;

class Poller {
 public:
  Poller() { ++library_threads; }
  ~Poller() {
    --library_threads;
    {
      const std::lock_guard lock(mutex_);
      is_stopped_ = true;
    }
    bell_.notify_one();
    const Unlocked unlocked;
    thread_.join();
  }

 private:
  bool nap(std::chrono::microseconds length) {
    std::unique_lock lock(mutex_);
    return !bell_.wait_for(lock, length, [this] { return is_stopped_; });
  }

  void run() {
    for (auto length = kLongestNap; nap(length);) {
      const EngineLock lock;
      const std::uint64_t done_before = work_done;
      make_background_progress();
      const bool is_needed = work_done != done_before || (work_under_way > 0 && length == kShortestNap);
      length = is_needed ? kShortestNap : std::min(2 * length, kLongestNap);
    }
  }

  std::mutex mutex_;
  std::condition_variable bell_;
  bool is_stopped_ = false;
  std::thread thread_{[this] { run(); }};
};

// Not an object, which a program that exits without MPI_Finalize would destroy.
Poller* poller = nullptr;
bool will_stop_at_finalize = false;

void stop() { delete std::exchange(poller, nullptr); }

}  // namespace

ProgressThread::ProgressThread() {
  if (poller == nullptr) {
    EngineLock::switch_on();
    poller = new Poller;
  }
  ++users;
  if (std::exchange(will_stop_at_finalize, true)) return;
  at_finalize([] {
    will_stop_at_finalize = false;
    stop();
  });
}

ProgressThread::~ProgressThread() {
  if (--users == 0) stop();
}

ProgressThread::Work::Work() {
  ++work_under_way;
  ++work_done;
}

ProgressThread::Work::~Work() { --work_under_way; }

}  // namespace tessera::mpi::rma
