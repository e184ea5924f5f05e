#include "mpi/services/collectives/shm/buffer.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/services/collectives/selection/selection.hpp"
#include "mpi/services/collectives/shm/node_memory.hpp"
#include "mpi/services/collectives/values.hpp"

namespace tessera::mpi::coll {
namespace {

// A program with thousands of communicators must not hold a board for each.
constexpr int kMostBoards = 64;
// A post has at least two cache lines for each rank.
constexpr int kMostRanks = 512;
// A few microseconds, after which the engine's own waiting takes over and messages move again.
constexpr int kSpins = 200;

int open_boards = 0;

}  // namespace

// Stands on the board from a rank's first sleep to the end of its wait.
class ShmBuffer::WakeUpCall final : public Runnable {
 public:
  WakeUpCall(ShmBuffer& buffer, int writer) : buffer_(buffer), writer_(writer) {}
  ~WakeUpCall() {
    if (!is_placed_) return;
    buffer_.columns_[buffer_.rank_].sleeps_for.store(0);
    --buffer_.header_->sleepers;
  }

  void run() override {
    if (std::exchange(is_placed_, true)) return;
    buffer_.columns_[buffer_.rank_].sleeps_for.store(writer_ + 1);
    ++buffer_.header_->sleepers;
  }

 private:
  ShmBuffer& buffer_;
  int writer_;
  bool is_placed_ = false;
};

std::size_t ShmBuffer::bytes_for(int ranks) {
  return sizeof(Header) + static_cast<std::size_t>(ranks) * (sizeof(Column) + kSlots * kSlotStride);
}

std::unique_ptr<ShmBuffer> ShmBuffer::open(const Communicator& communicator, const Team& node) {
  if (node.size() == 1 || node.size() > kMostRanks) return nullptr;
  std::optional<SharedRegion> region = share_memory(node, bytes_for(node.size()), open_boards < kMostBoards);
  if (!region) return nullptr;
  auto buffer = std::make_unique<ShmBuffer>(communicator, node, std::move(*region));
  bcast(node, bytes_of(buffer->is_oversubscribed_), 0).wait();
  return buffer;
}

ShmBuffer::ShmBuffer(const Communicator& communicator, const Team& node, SharedRegion region)
    : region_(std::move(region)),
      header_(reinterpret_cast<Header*>(region_.data())),
      columns_(reinterpret_cast<Column*>(header_ + 1)),
      slots_(reinterpret_cast<std::byte*>(columns_ + node.size())),
      holders_(node.size() * kSlots),
      rank_(node.rank()),
      size_(node.size()),
      spins_(job().is_oversubscribed ? 0 : kSpins),
      is_oversubscribed_(job().is_oversubscribed),
      communicator_(communicator),
      members_(node.nodes().ranks_of(node.nodes().node_of(communicator.rank()))) {
  ++open_boards;
}

ShmBuffer::~ShmBuffer() { --open_boards; }

void ShmBuffer::await_slowly(int writer, const std::atomic<Step>& counter, Step step) {
  WakeUpCall call(*this, writer);
  const Envelope from_writer = communicator_.from(members_[writer], 0, Traffic::collective);
  wait_for_sender(from_writer, [&] { return counter.load(std::memory_order_acquire) >= step; },
                  {.before_sleep = &call});
}

void ShmBuffer::await_finish(Step step) {
  Step least = std::numeric_limits<Step>::max();
  for (int other = 0; other < size_; ++other) {
    if (other == rank_) continue;
    await(other, columns_[other].finished, step);
    least = std::min(least, columns_[other].finished.load(std::memory_order_acquire));
  }
  finished_by_all_ = least;
}

void ShmBuffer::wake_sleepers() {
  for (int other = 0; other < size_; ++other) {
    if (columns_[other].sleeps_for.load(std::memory_order_relaxed) != rank_ + 1) continue;
    communicator_.peer(members_[other]).wake();
  }
}

}  // namespace tessera::mpi::coll
