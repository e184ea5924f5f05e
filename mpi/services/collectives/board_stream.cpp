#include "mpi/services/collectives/board_stream.hpp"

#include <numeric>

#include "mpi/base/error.hpp"

namespace tessera::mpi::coll::on_board {
namespace {

// With a core each, a reader can start as soon as the first small portion is there.
constexpr std::size_t kPortionsToOverlap = 4;
// All slots of two ranks pass through both their caches, and must leave room there for the user's data.
constexpr std::size_t kLargestLaneOfPair = 32 << 10;

}  // namespace

void reject_size(int writer, std::size_t posted, std::size_t expected) {
  fail(posted > expected ? ErrorClass::truncate : ErrorClass::other,
       "the ranks disagree on the size: this one has {} bytes, and number {} of those on its node has {}", expected,
       writer, posted);
}

void Stream::cut(std::size_t unit) {
  std::size_t post = Board::kLargestPost;
  if (flow_ == Flow::from_one && !board_.is_oversubscribed())
    post = std::clamp(total_ * lanes_ / kPortionsToOverlap, kLargestUncut, post);
  std::size_t lane = post / lanes_;
  if (board_.size() == 2 && !board_.is_oversubscribed()) lane = std::min(lane, kLargestLaneOfPair);
  const std::size_t whole_lines = std::lcm(unit, Board::kLineBytes);
  const std::size_t grain = whole_lines <= lane ? whole_lines : unit;
  portion_ = std::max(lane / grain * grain, unit);
  steps_ = (total_ + portion_ - 1) / portion_;
}

}  // namespace tessera::mpi::coll::on_board
