#include "mpi/engine/progress/wait.hpp"

namespace tessera::mpi {
namespace {

constexpr std::int64_t kMissedWakeUpMicroseconds = 20'000;

}  // namespace

WaitSet Wait::prepare_to_sleep(std::int64_t now_ns, LongWaitObserver* observer, bool is_poller) {
  if (first_sleep_us_ < 0) first_sleep_us_ = now_ns / 1000;
  const std::int64_t waited = microseconds_until(now_ns);

  WaitSet wait_set;
  if (cause.recheck_us >= 0) wait_set.shorten(cause.recheck_us);
  if (cause.handle != -1) wait_set.handles.push_back(cause.handle);
  if (cause.before_sleep != nullptr) {
    cause.before_sleep->run();
    if (waited < kMissedWakeUpMicroseconds) wait_set.shorten(kMissedWakeUpMicroseconds);
  }

  if (observer == nullptr) return wait_set;
  if (waited < kLongWaitMicroseconds) {
    wait_set.shorten(kLongWaitMicroseconds - waited);
    return wait_set;
  }
  if (told_ == nullptr) {
    told_ = observer;
    observer->began(*this);
  }
  if (is_poller) observer->goes_on(wait_set);
  return wait_set;
}

}  // namespace tessera::mpi
