#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace tessera::mpi {

// How long one way of moving data has lately taken for a byte.
class Pace {
 public:
  using Clock = std::chrono::steady_clock;

  // 0 until it has been timed.
  float ns_per_byte() const { return ns_per_byte_; }

  // An interrupt or a page fault can make one move take any time, so bad news is believed only by degrees.
  void note(Clock::time_point start, std::size_t bytes) {
    const float taken =
        std::chrono::duration<float, std::nano>(Clock::now() - start).count() / static_cast<float>(bytes);
    ns_per_byte_ = ns_per_byte_ == 0 ? taken : std::min(taken, kMostGrowth * ns_per_byte_);
  }

 private:
  static constexpr float kMostGrowth = 1.5F;

  float ns_per_byte_ = 0;
};

}  // namespace tessera::mpi
