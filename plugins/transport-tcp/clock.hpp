#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

namespace tessera::tcp {

// Counts the time in which this process could have acted, so that no deadline passes while it is stopped. Whoever has
// a deadline reads it about once a second.
class RunningClock {
 public:
  using Time = std::chrono::steady_clock::duration;

  Time now() {
    const auto real = std::chrono::steady_clock::now();
    return elapsed_ += std::min<Time>(real - std::exchange(last_, real), kLongestStep);
  }

 private:
  static constexpr std::chrono::seconds kLongestStep{2};

  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
  Time elapsed_{};
};

using Time = RunningClock::Time;

}  // namespace tessera::tcp
