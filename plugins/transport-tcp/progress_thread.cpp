#include "plugins/transport-tcp/progress_thread.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace tessera::tcp {

void ProgressThread::start(std::function<Round()> round) {
  if (thread_.joinable()) return hurry();
  thread_ = start_thread([this, round = std::move(round)] { run(round); });
  if (!thread_.joinable()) throw std::runtime_error("cannot start a thread. Is the limit on processes too low?");
}

void ProgressThread::stop() {
  if (!thread_.joinable()) return;
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  wait_set_.wake();
  thread_.join();
}

void ProgressThread::hurry() {
  if (!std::exchange(is_hurried_, true)) wait_set_.wake();
}

std::unique_lock<std::mutex> ProgressThread::take_mutex() {
  const std::lock_guard ahead(turnstile_);
  wants_mutex_ = true;
  std::unique_lock lock(mutex_);
  wants_mutex_ = false;
  return lock;
}

void ProgressThread::run(const std::function<Round()>& round) {
  for (Time pause = kLongestPause;;) {
    std::unique_lock lock = take_mutex();
    if (is_stopping_) return;
    const Round done = round();
    const bool is_busy = done.has_advanced || is_hurried_;
    pause = is_busy ? kShortestPause : std::min(2 * pause, done.longest_pause.value_or(kLongestPause));
    is_hurried_ = false;
    lock.unlock();
    wait_set_.wait(done.listeners,
                   is_busy || done.longest_pause ? static_cast<int>(pause / std::chrono::milliseconds(1)) : -1);
  }
}

}  // namespace tessera::tcp
