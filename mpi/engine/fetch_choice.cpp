#include "mpi/engine/fetch_choice.hpp"

#include <algorithm>
#include <bit>

namespace tessera::mpi {
namespace {

Fetch other_than(Fetch way) { return way == Fetch::read ? Fetch::ask : Fetch::read; }

}  // namespace

Fetch FetchChoice::next() {
  const bool is_trial = turn_ >= lead_turns_ && turn_ < lead_turns_ + kTrialTurns;
  const float rival = pace(other_than(leader_)).ns_per_byte();
  if (!is_trial && rival > 0 && rival < pace(leader_).ns_per_byte()) {
    leader_ = other_than(leader_);
    lead_turns_ = kShortestLead;
    turn_ = 0;
  } else if (turn_ == lead_turns_ + kTrialTurns) {
    lead_turns_ = std::min(2 * lead_turns_, kLongestLead);
    turn_ = 0;
  }
  ++turn_;
  return is_trial ? other_than(leader_) : leader_;
}

FetchChoice& FetchChoices::for_size(std::size_t bytes) {
  constexpr std::size_t kFirstDoubling = 32 << 10;
  return choices_[std::min<std::size_t>(std::bit_width(bytes / kFirstDoubling), choices_.size() - 1)];
}

}  // namespace tessera::mpi
