// An eager body that is lent is not copied, but its send then waits until the receiver has made some MPI call. That
// pays only with a receiver that is attentive.
#pragma once

#include <chrono>

namespace tessera::mpi {

// To one peer.
class EagerLoans {
 public:
  using Clock = std::chrono::steady_clock;

  // One at a time, since the receiver of a stream has no time to spare for an answer to each.
  bool take_turn() {
    if (turns_to_skip_ == 0) return !is_out_;
    --turns_to_skip_;
    return false;
  }

  void note_lent(Clock::time_point now) {
    is_out_ = true;
    start_ = now;
  }

  void note_taken(Clock::time_point now) {
    is_out_ = false;
    if (now - start_ > kPrompt) turns_to_skip_ = kTurnsPerLateAnswer;
  }

 private:
  static constexpr std::chrono::milliseconds kPrompt{1};
  // A receiver that is always away thus holds up one send in a hundred.
  static constexpr int kTurnsPerLateAnswer = 99;

  Clock::time_point start_;
  int turns_to_skip_ = 0;
  bool is_out_ = false;
};

}  // namespace tessera::mpi
