#pragma once

#include <algorithm>
#include <cstdint>

#include "plugins/transport-tcp/clock.hpp"

namespace tessera::tcp {

// The time that a smaller record takes says more about a rail's latency than about its rate.
constexpr std::size_t kSmallestTimed = 16 << 10;

// How fast one rail carries records, from the time that their answers take while it is busy.
//
// A rail that is new, has lagged or has long been idle is on trial: each answer then replaces the estimate, until two
// agree. After that the estimate moves slowly, since a receiver that computes answers late.
class RateEstimate {
 public:
  void note_sent(std::size_t bytes, Time now) {
    if (is_idle()) busy_since_ = now;
    sent_ += static_cast<std::uint32_t>(bytes);
  }

  // `total` counts all that has arrived, modulo 2^32.
  bool is_news(std::uint32_t total) const { return total != arrived_ && total - arrived_ <= in_flight(); }

  void note_arrived(std::uint32_t total, Time now) {
    const std::uint32_t count = total - std::exchange(arrived_, total);
    const double taken = std::chrono::duration<double>(now - std::exchange(busy_since_, now)).count();
    if (count < kSmallestTimed) return;
    measured_at_ = now;
    const double bytes = count;
    const double expected = bytes * seconds_ / bytes_;
    if (is_on_trial_) {
      is_on_trial_ = taken < expected / 2 || taken > 2 * expected;
      seconds_ = std::max(taken, expected / 2);
      bytes_ = bytes;
    } else {
      seconds_ = kMemory * seconds_ + std::min(taken, kLargestSurprise * expected);
      bytes_ = kMemory * bytes_ + bytes;
    }
  }

  bool is_idle() const { return in_flight() == 0; }
  bool is_measured() const { return measured_at_ != Time{}; }
  bool needs_trial(Time now) const { return is_on_trial_ || now - measured_at_ > std::chrono::seconds(1); }
  void start_trial() { is_on_trial_ = true; }

  // Until so many more bytes would have arrived.
  double seconds_for(std::size_t bytes) const { return static_cast<double>(in_flight() + bytes) * seconds_ / bytes_; }

 private:
  static constexpr double kMemory = 31.0 / 32;
  static constexpr double kLargestSurprise = 16;

  std::uint32_t in_flight() const { return sent_ - arrived_; }

  std::uint32_t sent_ = 0;
  std::uint32_t arrived_ = 0;
  Time busy_since_{};
  Time measured_at_{};
  double bytes_ = 64e3;  // a first guess of 1 Gbit/s
  double seconds_ = 512e-6;
  bool is_on_trial_ = true;
};

}  // namespace tessera::tcp
