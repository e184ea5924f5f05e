#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "plugins/transport-tcp/clock.hpp"
#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

// Answers calls, connects again and acknowledges while the rank computes. It raises no event, and takes no part in an
// exchange that goes well: it runs when somebody calls, soon after `hurry`, and otherwise at the streams' ticks.
class ProgressThread {
 public:
  static constexpr Time kShortestPause = std::chrono::milliseconds(1);
  static constexpr Time kLongestPause = std::chrono::seconds(1);

  struct Round {
    bool has_advanced = false;          // a connection or its backlog; the next round then comes soon
    std::optional<Time> longest_pause;  // without one, only a caller or `hurry` brings the next round
    std::vector<Handle> listeners;

    void come_again_within(Time time = kLongestPause) { longest_pause = std::min(time, longest_pause.value_or(time)); }
  };

  // Keeps the thread out during a call of the host's. Those calls may nest, but never overlap.
  class Lock {
   public:
    explicit Lock(ProgressThread& thread) : thread_(thread) {
      if (thread_.host_depth_++ > 0) return;
      // A rank that polls without pause would otherwise always win the mutex.
      if (thread_.wants_mutex_.load(std::memory_order_relaxed)) const std::lock_guard queue(thread_.turnstile_);
      thread_.mutex_.lock();
    }
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock() {
      if (--thread_.host_depth_ == 0) thread_.mutex_.unlock();
    }

   private:
    ProgressThread& thread_;
  };

  ProgressThread() = default;
  ProgressThread(const ProgressThread&) = delete;
  ProgressThread& operator=(const ProgressThread&) = delete;
  ~ProgressThread() { stop(); }

  // If it runs already, it only has a round soon. Throws if the system has no thread to spare.
  void start(std::function<Round()> round);
  // Not under the lock.
  void stop();
  // Under the lock: there is work that may not wait for the rank's next call.
  void hurry();

 private:
  void run(const std::function<Round()>& round);
  std::unique_lock<std::mutex> take_mutex();

  std::mutex mutex_;
  std::mutex turnstile_;
  std::atomic<bool> wants_mutex_ = false;
  int host_depth_ = 0;
  bool is_hurried_ = false;
  bool is_stopping_ = false;
  WaitSet wait_set_;
  std::thread thread_;
};

}  // namespace tessera::tcp
