#include "mpi/engine/fetch_choice.hpp"

#include <utility>

namespace tessera::mpi {
namespace {

// The first turns of a way find the caches arranged for another.
constexpr int kWarmUps = 2;
constexpr int kTimings = 4;
constexpr int kLongestContest = 1000;
// A leader that keeps taking clearly longer than the loser did has met other conditions than those that it won in.
constexpr float kSlowness = 1.25F;
constexpr int kSlowTurnsThatEndALead = 8;

Fetch other_than(Fetch way) { return way == Fetch::read ? Fetch::ask : Fetch::read; }

}  // namespace

Fetch FetchChoice::next() {
  if (timings_.count >= kWarmUps + kTimings) end_heat();
  if (lead_turns_ > 0) {
    --lead_turns_;
  } else {
    contest_turns_ = std::min(contest_turns_ + 1, kLongestContest);
  }
  return contestant_;
}

int FetchChoice::skip_turns(int most) {
  const int turns = std::min(lead_turns_, most);
  lead_turns_ -= turns;
  return turns;
}

void FetchChoice::note(Fetch way, Nanoseconds taken, std::size_t bytes) {
  if (way != contestant_) return;
  const float pace = taken.count() / static_cast<float>(bytes);
  if (lead_turns_ > 0) return watch_leader(pace);
  if (++timings_.count <= kWarmUps) return;
  timings_.sum += pace;
  timings_.worst = std::max(timings_.worst, pace);
}

void FetchChoice::watch_leader(float pace) {
  slow_turns_ = pace > kSlowness * losers_pace_ ? slow_turns_ + 1 : 0;
  if (slow_turns_ >= kSlowTurnsThatEndALead) lead_turns_ = 0;
}

void FetchChoice::end_heat() {
  // An interrupt or a page fault can make any one timing long.
  const float pace = (timings_.sum - timings_.worst) / static_cast<float>(timings_.count - kWarmUps - 1);
  timings_ = {};
  if (contestant_ == leader_) {
    leaders_pace_ = pace;
    contestant_ = other_than(leader_);
    return;
  }
  losers_pace_ = std::max(pace, leaders_pace_);
  slow_turns_ = 0;
  if (pace < leaders_pace_) {
    leader_ = contestant_;
    lead_factor_ = kShortestLead;
  }
  contestant_ = leader_;
  lead_turns_ = lead_factor_ * std::exchange(contest_turns_, 0);
  lead_factor_ = std::min(4 * lead_factor_, kLongestLead);
}

}  // namespace tessera::mpi
