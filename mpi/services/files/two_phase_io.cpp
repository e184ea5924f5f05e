// Two-phase collective I/O. Where the ranks' pieces are small and interleaved, a few ranks, the aggregators, access the
// file for all, in rounds of one collective buffer each. A rank describes its share of a buffer by a compiled layout
// and not by a list of offsets, and the aggregator receives through that layout straight into the buffer.
#include <algorithm>
#include <limits>
#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/state.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/files/agreement.hpp"
#include "mpi/services/files/collective_buffer.hpp"
#include "mpi/services/files/io_operation.hpp"

namespace tessera::mpi::files {
namespace {

constexpr std::int64_t kNowhere = std::numeric_limits<std::int64_t>::max();
// Pieces of this size and above are written faster by their owners than by way of another rank.
constexpr std::int64_t kLargePiece = 32 << 10;

// What a rank tells all others at the start.
struct AccessRange {
  Run bounds;
  std::int32_t is_ascending = 1;
  std::int32_t has_small_pieces = 0;
};

AccessRange range_of(const IoOperation& operation) {
  if (operation.bytes() == 0) return {};
  const View& view = *operation.view;
  const Run bounds = view.bounds(operation.position, operation.bytes());
  const bool has_small_pieces = bounds.size > operation.bytes() && view.typical_run() < kLargePiece;
  return {bounds, view.is_ascending() ? 1 : 0, has_small_pieces ? 1 : 0};
}

// Where to start aggregating; nowhere if it is not worth it.
std::int64_t first_offset_to_aggregate(std::vector<AccessRange> ranges) {
  std::erase_if(ranges, [](const AccessRange& range) { return range.bounds.size == 0; });
  if (!std::ranges::all_of(ranges, &AccessRange::is_ascending) ||
      std::ranges::none_of(ranges, &AccessRange::has_small_pieces)) {
    return kNowhere;
  }
  std::ranges::sort(ranges, {}, [](const AccessRange& range) { return range.bounds.displacement; });
  const auto interleave = [](const AccessRange& one, const AccessRange& next) {
    return next.bounds.displacement < one.bounds.end();
  };
  return std::ranges::adjacent_find(ranges, interleave) != ranges.end() ? ranges[0].bounds.displacement : kNowhere;
}

// What a rank tells each other in each round.
struct Share {
  Run bounds;
  std::int64_t bytes = 0;
  std::int64_t layout_bytes = 0;  // none if the share is contiguous
  std::int64_t next_offset = 0;   // of this rank's data after the round
};

void require_valid_share(bool holds) {
  if (!holds) fail(ErrorClass::intern, "another rank has sent a malformed request for collective I/O");
}

void check_share(const Share& share, std::int64_t buffer_bytes) {
  require_valid_share(share.bytes >= 0 && share.bytes <= share.bounds.size && share.bounds.size <= buffer_bytes &&
                      share.bounds.displacement >= 0 && share.bounds.displacement <= kNowhere - share.bounds.size &&
                      share.layout_bytes >= 0);
}

class TwoPhase {
 public:
  TwoPhase(CollectiveCall call, const File& file, const IoOperation& operation, std::exception_ptr failure)
      : call_(std::move(call)),
        team_(coll::own_team(call_)),
        file_(file),
        buffering_(file.buffering()),
        operation_(operation),
        is_write_(operation.direction == Direction::write),
        failure_(std::move(failure)),
        outgoing_(static_cast<std::size_t>(file.comm().size())),
        incoming_(outgoing_.size()),
        layouts_(outgoing_.size()) {}

  // A failure of the file does not stop the rounds, which the other ranks count on.
  Task run(std::int64_t offset) {
    while (offset != kNowhere) {
      const std::int64_t first = done_;
      divide(offset);
      co_await alltoall(call_, blocks_of(outgoing_), blocks_of(incoming_));
      for (const Share& share : incoming_) check_share(share, buffering_.buffer_bytes);
      const std::span<std::byte> packed = stage(first);
      start_own_shares(packed);
      if (std::ranges::any_of(incoming_, &Share::bytes)) co_await serve();
      co_await own_messages_.finish();
      if (!is_write_ && !operation_.data.is_contiguous()) operation_.data.unpack(first, packed.data(), packed.size());
      offset = std::ranges::min(incoming_, {}, &Share::next_offset).next_offset;
    }
    co_await share_failure(call_, failure_);
    if (is_write_ && file_.consistency().may_miss_growth()) {
      co_await share_failure(call_, failure_of([this] { show_own_end(); }));
    }
  }

 private:
  // A client that has not noticed how far the aggregators wrote would cut this rank's reads short.
  void show_own_end() const {
    if (operation_.bytes() == 0) return;
    std::byte last{};
    operation_.data.pack(operation_.data.bytes - 1, &last, 1);
    file_.consistency().reach(operation_.view->offset_of(operation_.position + operation_.bytes() - 1), last);
  }

  // Buffers lie at multiples of their size, and so of the file system's blocks.
  void divide(std::int64_t offset) {
    const View& view = *operation_.view;
    const std::int64_t size = buffering_.buffer_bytes;
    std::int64_t end = offset - offset % size;
    for (std::int64_t aggregator = 0; aggregator < buffering_.aggregators; ++aggregator) {
      const auto rank = static_cast<std::size_t>(aggregator * file_.comm().size() / buffering_.aggregators);
      const std::int64_t position = operation_.position + done_;
      end += std::min(size, kNowhere - end);
      Share& share = outgoing_[rank] = {.bytes = view.bytes_before(end, position, operation_.bytes() - done_)};
      if (share.bytes == 0) continue;
      share.bounds = view.bounds(position, share.bytes);
      if (share.bounds.size > share.bytes) {
        layouts_[rank] = view.part(position, share.bytes)->serialize();
        share.layout_bytes = std::ssize(layouts_[rank]);
      }
      done_ += share.bytes;
    }
    const std::int64_t next = done_ < operation_.bytes() ? view.offset_of(operation_.position + done_) : kNowhere;
    for (Share& share : outgoing_) share.next_offset = next;
  }

  // This rank's bytes of the round, in one piece.
  std::span<std::byte> stage(std::int64_t first) {
    const Buffer& data = operation_.data;
    if (data.is_contiguous()) return {displace(data.base, first), static_cast<std::size_t>(done_ - first)};
    const std::span<std::byte> packed = packed_.take(done_ - first);
    if (is_write_) data.pack(first, packed.data(), packed.size());
    return packed;
  }

  // As collective traffic, so that the loss of any rank ends every rank's wait.
  coll::PendingMessage start(bool sends, const Buffer& data, std::size_t rank) const {
    return sends ? team_.send(static_cast<int>(rank), data) : team_.receive(static_cast<int>(rank), data);
  }

  // In a read, the layouts from a rank and the data from it as an aggregator have the same envelope. It sends the
  // layouts first, so they must be received first.
  void start_own_shares(std::span<std::byte> packed) {
    incoming_layouts_.resize(incoming_.size());
    for (std::size_t rank = 0; rank < incoming_.size(); ++rank) {
      incoming_layouts_[rank].resize(static_cast<std::size_t>(incoming_[rank].layout_bytes));
      if (incoming_[rank].layout_bytes > 0) served_messages_.add(start(false, bytes_of(incoming_layouts_[rank]), rank));
    }
    for (std::size_t rank = 0; rank < outgoing_.size(); ++rank) {
      const auto bytes = static_cast<std::size_t>(outgoing_[rank].bytes);
      if (outgoing_[rank].layout_bytes > 0) own_messages_.add(start(true, bytes_of(layouts_[rank]), rank));
      if (bytes > 0) own_messages_.add(start(is_write_, Buffer::contiguous(packed.data(), bytes), rank));
      packed = packed.subspan(bytes);
    }
  }

  Task serve() {
    co_await served_messages_.finish();
    buffer_.place(all_incoming());
    if (is_write_) {
      buffer_.clear_marks();
    } else if (!failure_) {
      failure_ = failure_of([this] { buffer_.read(file_); });
    }
    start_served_shares();
    co_await served_messages_.finish();
    if (!is_write_) co_return;
    // The other aggregators would wait for this rank's data while it wrote.
    co_await own_messages_.finish();
    if (!failure_) failure_ = failure_of([this] { buffer_.write(file_); });
  }

  Run all_incoming() const {
    std::int64_t low = kNowhere;
    std::int64_t high = 0;
    for (const Share& share : incoming_) {
      if (share.bytes == 0) continue;
      low = std::min(low, share.bounds.displacement);
      high = std::max(high, share.bounds.end());
    }
    require_valid_share(high - low <= buffering_.buffer_bytes);
    return {low, high - low};
  }

  // Null if the share is contiguous.
  Ref<const TypeLayout> layout_from(std::size_t rank) const {
    const Share& share = incoming_[rank];
    if (share.layout_bytes == 0) return nullptr;
    const ReceivedLayout received = ReceivedLayout::deserialize(incoming_layouts_[rank]);
    const std::optional<Run> span = received.span_of(share.bytes);
    require_valid_share(span && contains(share.bounds, *span));
    return received.layout;
  }

  void start_served_shares() {
    for (std::size_t rank = 0; rank < incoming_.size(); ++rank) {
      const Share& share = incoming_[rank];
      if (share.bytes == 0) continue;
      const Ref<const TypeLayout> layout = layout_from(rank);
      const Buffer place = buffer_.buffer_for(share.bounds, share.bytes, layout.get());
      served_messages_.add(start(!is_write_, place, rank));
      if (is_write_) buffer_.mark(place);
    }
  }

  CollectiveCall call_;
  coll::Team team_;
  const File& file_;
  CollectiveBuffering buffering_;
  const IoOperation& operation_;
  bool is_write_;
  std::int64_t done_ = 0;
  std::exception_ptr failure_;

  // By rank: this one's shares of that aggregator's buffer, and that one's of this rank's buffer.
  std::vector<Share> outgoing_;
  std::vector<Share> incoming_;
  std::vector<std::vector<std::byte>> layouts_;
  std::vector<std::vector<std::byte>> incoming_layouts_;
  GrowingScratch packed_;
  CollectiveBuffer buffer_;
  coll::PendingMessages own_messages_;
  coll::PendingMessages served_messages_;
};

}  // namespace

Task two_phase_io(CollectiveCall call, const File& file, IoOperation operation, std::int64_t& moved) {
  const AccessRange range = range_of(operation);
  std::vector<AccessRange> ranges(static_cast<std::size_t>(file.comm().size()));
  const CollectiveBuffering& buffering = file.buffering();
  const bool is_read = operation.direction == Direction::read;
  const bool may_aggregate = buffering.is_on != 0 &&
                             (is_read ? buffering.includes_reads : buffering.includes_writes) != 0 && !file.is_atomic();
  co_await allgather(call, bytes_of(range), blocks_of(ranges));
  const std::int64_t offset = may_aggregate ? first_offset_to_aggregate(std::move(ranges)) : kNowhere;
  if (offset == kNowhere) {
    co_await share_failure(call, failure_of([&] { moved = independent_io(file, operation); }));
    co_return;
  }
  const std::exception_ptr failure = failure_of([&] {
    if (is_read) {
      operation.data.bytes = operation.view->bytes_before(file.system().size(), operation.position, operation.bytes());
    }
  });
  TwoPhase two_phase(call, file, operation, failure);
  co_await two_phase.run(offset);
  moved = operation.bytes();
}

}  // namespace tessera::mpi::files
