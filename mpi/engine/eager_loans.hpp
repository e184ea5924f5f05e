// An eager body that is lent is not copied, but its send then waits until the receiver has made some MPI call. That
// pays only with a receiver that is attentive.
#pragma once

#include <algorithm>
#include <chrono>
#include <utility>

namespace tessera::mpi {

// To one peer.
class EagerLoans {
 public:
  using Clock = std::chrono::steady_clock;

  bool take_turn() {
    owed_turns_ = std::max(owed_turns_ - 1, 0);
    if (owed_turns_ > kTurnsPerLateAnswer) return false;
    // A copy is the sender's work and an answer the receiver's, so a stream is fastest if it takes turns at them.
    const bool follows_loan = std::exchange(was_last_lent_, false);
    return out_ == 0 || !follows_loan;
  }

  void note_lent(Clock::time_point now) {
    ++out_;
    was_last_lent_ = true;
    last_event_ = now;
  }

  // An answer is not late for having queued behind others.
  void note_taken(Clock::time_point now) {
    --out_;
    if (now - std::exchange(last_event_, now) > kPrompt) owed_turns_ += kTurnsPerLateAnswer;
  }

 private:
  static constexpr std::chrono::milliseconds kPrompt{1};
  // A receiver may hold up one send in so many, and one ahead of time: any process is interrupted now and then.
  static constexpr int kTurnsPerLateAnswer = 100;

  Clock::time_point last_event_;
  int owed_turns_ = 0;
  int out_ = 0;
  bool was_last_lent_ = false;
};

}  // namespace tessera::mpi
