// A packet costs ten times what adding to a waiting one does. So when the host sends item after item to one peer
// without polling, the system is told to coalesce them for as long as the last packet is unacknowledged.
//
// Such items are marked, and their reader acknowledges them promptly. What is held thus goes out when the
// receiver is ready for it, even if the sender has gone off to compute. The sender's next poll sends it too.
#pragma once

#include <chrono>
#include <cstdint>
#include <utility>

#include "plugins/transport-tcp/streams/stream.hpp"

namespace tessera::tcp {

class Coalescer {
 public:
  // Counts one more item since the last poll, and returns whether to coalesce it.
  bool count(std::uint64_t polls) {
    if (std::exchange(polls_, polls) != polls) items_ = 0;
    return ++items_ >= kShortest;
  }

  // Only once a marked item is under way, which will bring the acknowledgement. False if it holds already.
  bool hold(Stream& stream) {
    if (std::exchange(is_holding_, true)) return false;
    stream.hold_until_acknowledged(true);
    return true;
  }

  void release(Stream& stream) {
    if (std::exchange(is_holding_, false)) stream.hold_until_acknowledged(false);
  }

 private:
  // Coalescing costs an acknowledgement that a reply would have carried.
  static constexpr std::uint64_t kShortest = 4;

  std::uint64_t polls_ = 0;
  std::uint64_t items_ = 0;
  bool is_holding_ = false;
};

// The reader's side. Each acknowledgement costs the sender two packets, so a long stream gets few of them.
class PromptAcknowledger {
 public:
  using Clock = std::chrono::steady_clock;

  // False if one is owed already.
  bool owe() { return !std::exchange(is_owed_, true); }
  bool is_due(Clock::time_point now) const { return now - last_ >= kShortestGap; }

  void acknowledge(Stream& stream, Clock::time_point now) {
    stream.acknowledge_at_once();
    is_owed_ = false;
    last_ = now;
  }

 private:
  static constexpr std::chrono::microseconds kShortestGap{30};

  Clock::time_point last_;
  bool is_owed_ = false;
};

}  // namespace tessera::tcp
