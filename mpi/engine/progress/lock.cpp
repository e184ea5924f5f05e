#include "mpi/engine/progress/lock.hpp"

#include <chrono>
#include <mutex>
#include <utility>

#include "mpi/engine/progress/progress.hpp"
#include "support/os/short_sleep.hpp"
#include "support/os/this_process.hpp"

namespace tessera::mpi {
namespace {

constexpr std::chrono::microseconds kTimeBetweenLooks{50};

std::mutex mutex;
std::atomic<const void*> holder;
std::atomic<int> contenders;

// The mutex guards these.
int depth = 0;
bool has_bias_ended = false;

}  // namespace

bool EngineLock::is_contended() { return contenders.load(std::memory_order_relaxed) > 0; }

bool EngineLock::is_held_by_bias() {
  return favoured_.load(std::memory_order_relaxed) == this_thread() &&
         biased_depth_.load(std::memory_order_relaxed) > 0;
}

void EngineLock::acquire_slowly() {
  if (is_held_by_bias()) {
    // A call that began under the bias keeps it until it ends or waits, and so do the calls within it.
    if (biased_depth_.load(std::memory_order_relaxed) > 1) return;
    biased_depth_.store(0, std::memory_order_release);
  }
  if (holder.load(std::memory_order_relaxed) == this_thread()) {
    ++depth;
    return;
  }
  if (!mutex.try_lock()) {
    ++contenders;
    mutex.lock();
    --contenders;
  }
  if (favoured_.load(std::memory_order_relaxed) == nullptr) {
    favoured_.store(this_thread(), std::memory_order_relaxed);
    biased_depth_.store(1, std::memory_order_relaxed);
    return mutex.unlock();
  }
  if (!has_bias_ended) end_bias();
  holder.store(this_thread(), std::memory_order_relaxed);
  depth = 1;
}

// After the fence, either the favoured thread's depth shows here, or that thread sees the flag.
void EngineLock::end_bias() {
  ++contenders;
  if (!is_on_.exchange(true)) fence_all_threads();
  while (biased_depth_.load(std::memory_order_acquire) > 0) short_sleep(kTimeBetweenLooks);
  --contenders;
  has_bias_ended = true;
}

void EngineLock::release() {
  if (is_held_by_bias()) {
    return biased_depth_.store(biased_depth_.load(std::memory_order_relaxed) - 1, std::memory_order_release);
  }
  if (--depth > 0) return;
  progress().wake_waiting_threads();
  holder.store(nullptr, std::memory_order_relaxed);
  mutex.unlock();
}

Unlocked::Unlocked() {
  if (EngineLock::is_held_by_bias()) {
    depth_ = EngineLock::biased_depth_.exchange(0, std::memory_order_release);
  } else if (holder.load(std::memory_order_relaxed) == EngineLock::this_thread()) {
    depth_ = std::exchange(depth, 1);
    EngineLock::release();
  }
}

Unlocked::~Unlocked() {
  if (depth_ == 0) return;
  EngineLock::acquire();
  if (EngineLock::is_held_by_bias()) {
    EngineLock::biased_depth_.store(depth_, std::memory_order_relaxed);
  } else {
    depth = depth_;
  }
}

}  // namespace tessera::mpi
