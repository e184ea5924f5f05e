#pragma once

#include <algorithm>
#include <cstdint>

#include "plugins/transport-tcp/clock.hpp"

namespace tessera::tcp {

// How fast one rail carries records, from the time that their answers take while it is busy.
class RateEstimate {
 public:
  void note_sent(std::size_t bytes, Time now) {
    if (in_flight() == 0) busy_since_ = now;
    sent_ += static_cast<std::uint32_t>(bytes);
  }

  // `total` counts all that has arrived, modulo 2^32.
  bool is_news(std::uint32_t total) const { return total != arrived_ && total - arrived_ <= in_flight(); }

  void note_arrived(std::uint32_t total, Time now) {
    const double bytes = total - std::exchange(arrived_, total);
    const double taken = std::chrono::duration<double>(now - std::exchange(busy_since_, now)).count();
    // A receiver that computes answers late, which says nothing about the rail.
    seconds_ = kMemory * seconds_ + std::min(taken, kLargestSurprise * bytes * seconds_ / bytes_);
    bytes_ = kMemory * bytes_ + bytes;
  }

  // Until so many more bytes would have arrived.
  double seconds_for(std::size_t bytes) const { return static_cast<double>(in_flight() + bytes) * seconds_ / bytes_; }

  // A rail that once seemed slow would otherwise never be measured again.
  bool is_stale(Time now) const { return in_flight() == 0 && now - busy_since_ > std::chrono::seconds(1); }

 private:
  static constexpr double kMemory = 31.0 / 32;
  static constexpr double kLargestSurprise = 16;

  std::uint32_t in_flight() const { return sent_ - arrived_; }

  std::uint32_t sent_ = 0;
  std::uint32_t arrived_ = 0;
  Time busy_since_{};
  double bytes_ = 64e3;  // a first guess of 1 Gbit/s
  double seconds_ = 512e-6;
};

}  // namespace tessera::tcp
