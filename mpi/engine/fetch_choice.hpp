// A receiver can read a large message from its sender's memory, or ask for it in frames. A read copies once, but the
// system must pin every page; frames are copied twice, but side by side. Either can take twice the time of the other,
// depending on the processor, the pages and the size. So the faster is found by timing.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace tessera::mpi {

enum class Fetch : std::uint8_t { read, ask };

// For one sender's messages of about one size. Now and then a contest times each way in turn, and its winner leads
// until the next. A change of way has a price of its own, so single timings, good or bad, decide nothing.
class FetchChoice {
 public:
  using Clock = std::chrono::steady_clock;
  using Nanoseconds = std::chrono::duration<float, std::nano>;

  Fetch next();
  // Passes over at most so many further turns of the leader, and tells how many.
  int skip_turns(int most);
  // Many messages may be given their way before the first is noted.
  void note(Fetch way, Nanoseconds taken, std::size_t bytes);

 private:
  // Reads need about so many turns before their memory is on huge pages.
  static constexpr int kFirstLead = 12;
  // A lead is so many times as long as the contest before it, and grows for as long as the same way wins.
  static constexpr int kShortestLead = 4;
  static constexpr int kLongestLead = 128;

  // In nanoseconds for a byte.
  struct Timings {
    int count = 0;
    float sum = 0;
    float worst = 0;
  };

  void watch_leader(float pace);
  void end_heat();

  int lead_turns_ = kFirstLead;  // that are left; 0 during a contest
  int lead_factor_ = kShortestLead;
  int contest_turns_ = 0;
  Timings timings_;
  float leaders_pace_ = 0;
  float losers_pace_ = std::numeric_limits<float>::infinity();
  int slow_turns_ = 0;  // of the leader, in a row
  Fetch leader_ = Fetch::read;
  Fetch contestant_ = Fetch::read;
};

// One value for each doubling of a large message's size.
template <class Value>
class BySize {
 public:
  Value& operator[](std::size_t bytes) {
    constexpr std::size_t kFirstDoubling = 32 << 10;
    return values_[std::min<std::size_t>(std::bit_width(bytes / kFirstDoubling), values_.size() - 1)];
  }

 private:
  std::array<Value, 9> values_{};
};

}  // namespace tessera::mpi
