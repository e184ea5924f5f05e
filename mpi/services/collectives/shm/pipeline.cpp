#include "mpi/services/collectives/shm/pipeline.hpp"

#include <numeric>

#include "mpi/base/error.hpp"

namespace tessera::mpi::coll::shm {
namespace {

// With a core each, a reader can start as soon as the first small chunk is there.
constexpr std::size_t kChunksToOverlap = 4;
// All slots of two ranks pass through both their caches, and must leave room there for the user's data.
constexpr std::size_t kLargestSegmentOfPair = 32 << 10;

}  // namespace

void reject_size(int writer, std::size_t published, std::size_t expected) {
  fail(published > expected ? ErrorClass::truncate : ErrorClass::other,
       "the ranks disagree on the size: this one has {} bytes, and number {} of those on its node has {}", expected,
       writer, published);
}

void Pipeline::cut(std::size_t unit) {
  std::size_t slot = ShmBuffer::kSlotBytes;
  if (flow_ == Flow::from_one && !buffer_.is_oversubscribed())
    slot = std::clamp(total_ * segments_ / kChunksToOverlap, kLargestUncut, slot);
  std::size_t segment = slot / segments_;
  if (buffer_.size() == 2 && !buffer_.is_oversubscribed()) segment = std::min(segment, kLargestSegmentOfPair);
  const std::size_t whole_lines = std::lcm(unit, ShmBuffer::kLineBytes);
  const std::size_t grain = whole_lines <= segment ? whole_lines : unit;
  chunk_ = std::max(segment / grain * grain, unit);
  steps_ = (total_ + chunk_ - 1) / chunk_;
}

}  // namespace tessera::mpi::coll::shm
