#include "mpi/engine/long_wait.hpp"

#include <chrono>

#include "mpi/engine/runtime.hpp"

namespace tessera::mpi {
namespace {

constexpr std::int64_t kMissedWakeUpMicroseconds = 20'000;

std::int64_t now_us() {
  return std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

}  // namespace

void Wait::prepare_to_sleep(Transports::Alarm& alarm, bool is_poller) {
  const std::int64_t now = now_us();
  if (first_sleep_us_ == 0) first_sleep_us_ = now;
  if (cause.before_sleep != nullptr) {
    cause.before_sleep->run();
    if (now - first_sleep_us_ < kMissedWakeUpMicroseconds) alarm.shorten(kMissedWakeUpMicroseconds);
  }
  if (long_wait_observer == nullptr || manager() == nullptr) return;
  if (!is_long_) {
    const std::int64_t left = first_sleep_us_ + kLongWaitMicroseconds - now;
    if (left > 0) return alarm.shorten(left);
    is_long_ = true;
    long_wait_observer->began(*this);
  }
  if (is_poller) long_wait_observer->goes_on(alarm);
}

std::int64_t Wait::microseconds_asleep() const { return now_us() - first_sleep_us_; }

void Wait::end() {
  if (manager() != nullptr) long_wait_observer->ended(*this);
}

}  // namespace tessera::mpi
