// Collective reads and writes. Where the ranks' pieces are small and interleaved, a few ranks, the aggregators, do
// the file's side for all, in rounds of one window each. A rank describes its share of a window by a compiled layout
// and not by a list of offsets, and the aggregator receives through that layout straight into the window.
#include <algorithm>
#include <limits>
#include <vector>

#include "mpi/services/collectives/values.hpp"
#include "mpi/services/files/agreement.hpp"
#include "mpi/services/files/gathered_window.hpp"
#include "mpi/services/files/transfer.hpp"
#include "mpi/services/point_to_point/transfers.hpp"

namespace tessera::mpi::files {
namespace {

constexpr std::int64_t kNowhere = std::numeric_limits<std::int64_t>::max();
// Pieces of this size and above are written faster by their owners than by way of another rank.
constexpr std::int64_t kLargePiece = 32 << 10;

// What a rank tells all others at the start.
struct Intent {
  Run bounds;
  std::int32_t is_ascending = 1;
  std::int32_t has_small_pieces = 0;
};

Intent intent_of(const Transfer& transfer) {
  if (transfer.bytes() == 0) return {};
  const View& view = *transfer.view;
  const Run bounds = view.bounds(transfer.position, transfer.bytes());
  const bool has_small_pieces = bounds.size > transfer.bytes() && view.typical_run() < kLargePiece;
  return {bounds, view.is_ascending() ? 1 : 0, has_small_pieces ? 1 : 0};
}

// Where to start gathering; nowhere if it is not worth it.
std::int64_t first_offset_to_gather(std::vector<Intent> intents) {
  std::erase_if(intents, [](const Intent& intent) { return intent.bounds.size == 0; });
  if (!std::ranges::all_of(intents, &Intent::is_ascending) ||
      std::ranges::none_of(intents, &Intent::has_small_pieces)) {
    return kNowhere;
  }
  std::ranges::sort(intents, {}, [](const Intent& intent) { return intent.bounds.displacement; });
  const auto interleave = [](const Intent& one, const Intent& next) {
    return next.bounds.displacement < one.bounds.end();
  };
  return std::ranges::adjacent_find(intents, interleave) != intents.end() ? intents[0].bounds.displacement : kNowhere;
}

// What a rank tells each other in each round.
struct Share {
  Run bounds;
  std::int64_t bytes = 0;
  std::int64_t layout_bytes = 0;  // none if the share is contiguous
  std::int64_t next_offset = 0;   // of this rank's data after the round
};

class Rounds {
 public:
  Rounds(Turn turn, const File& file, const Transfer& transfer, std::exception_ptr failure)
      : turn_(std::move(turn)),
        file_(file),
        gathering_(file.gathering()),
        transfer_(transfer),
        is_write_(transfer.direction == Direction::write),
        failure_(std::move(failure)),
        offered_(static_cast<std::size_t>(file.comm().size())),
        asked_(offered_.size()),
        layouts_(offered_.size()) {}

  // A failure of the file does not stop the rounds, which the other ranks count on.
  Task run(std::int64_t offset) {
    while (offset != kNowhere) {
      const std::int64_t first = done_;
      divide(offset);
      co_await alltoall(turn_, blocks_of(offered_), blocks_of(asked_));
      const std::span<std::byte> packed = stage(first);
      start_own_shares(packed);
      if (std::ranges::any_of(asked_, &Share::bytes)) co_await serve();
      co_await finish(own_requests_);
      if (!is_write_ && !transfer_.data.is_contiguous()) transfer_.data.unpack(first, packed.data(), packed.size());
      offset = std::ranges::min(asked_, {}, &Share::next_offset).next_offset;
    }
    co_await share_failure(turn_, failure_);
    if (is_write_ && file_.consistency().may_miss_growth()) {
      co_await share_failure(turn_, failure_of([this] { show_own_end(); }));
    }
  }

 private:
  using Requests = std::vector<Ref<Request>>;

  static Task finish(Requests& requests) {
    for (const Ref<Request>& request : requests) co_await *request;
    requests.clear();
  }

  // A client that has not noticed how far the aggregators wrote would cut this rank's reads short.
  void show_own_end() const {
    if (transfer_.bytes() == 0) return;
    std::byte last{};
    transfer_.data.pack(transfer_.data.bytes - 1, &last, 1);
    file_.consistency().reach(transfer_.view->offset_of(transfer_.position + transfer_.bytes() - 1), last);
  }

  // Windows lie at multiples of their size, and so of the file system's blocks.
  void divide(std::int64_t offset) {
    const View& view = *transfer_.view;
    const std::int64_t size = gathering_.window_bytes;
    std::int64_t end = offset - offset % size;
    for (std::int64_t aggregator = 0; aggregator < gathering_.aggregators; ++aggregator) {
      const auto rank = static_cast<std::size_t>(aggregator * file_.comm().size() / gathering_.aggregators);
      const std::int64_t position = transfer_.position + done_;
      end += std::min(size, kNowhere - end);
      Share& share = offered_[rank] = {.bytes = view.bytes_before(end, position, transfer_.bytes() - done_)};
      if (share.bytes == 0) continue;
      share.bounds = view.bounds(position, share.bytes);
      if (share.bounds.size > share.bytes) {
        layouts_[rank] = view.part(position, share.bytes)->serialize();
        share.layout_bytes = std::ssize(layouts_[rank]);
      }
      done_ += share.bytes;
    }
    const std::int64_t next = done_ < transfer_.bytes() ? view.offset_of(transfer_.position + done_) : kNowhere;
    for (Share& share : offered_) share.next_offset = next;
  }

  // This rank's bytes of the round, in one piece.
  std::span<std::byte> stage(std::int64_t first) {
    const Buffer& data = transfer_.data;
    if (data.is_contiguous()) return {displace(data.base, first), static_cast<std::size_t>(done_ - first)};
    const std::span<std::byte> packed = packed_.take(done_ - first);
    if (is_write_) data.pack(first, packed.data(), packed.size());
    return packed;
  }

  Ref<Request> start(bool sends, const Buffer& data, std::size_t rank) const {
    const int peer = static_cast<int>(rank);
    return sends ? p2p::start_send(data, peer, turn_.tag(), file_.comm())
                 : p2p::start_receive(data, peer, turn_.tag(), file_.comm());
  }

  // In a read, the layouts from a rank and the data from it as an aggregator have the same envelope. It sends the
  // layouts first, so they must be asked for first.
  void start_own_shares(std::span<std::byte> packed) {
    asked_layouts_.resize(asked_.size());
    for (std::size_t rank = 0; rank < asked_.size(); ++rank) {
      asked_layouts_[rank].resize(static_cast<std::size_t>(asked_[rank].layout_bytes));
      if (asked_[rank].layout_bytes > 0) served_requests_.push_back(start(false, bytes_of(asked_layouts_[rank]), rank));
    }
    for (std::size_t rank = 0; rank < offered_.size(); ++rank) {
      const auto bytes = static_cast<std::size_t>(offered_[rank].bytes);
      if (offered_[rank].layout_bytes > 0) own_requests_.push_back(start(true, bytes_of(layouts_[rank]), rank));
      if (bytes > 0) own_requests_.push_back(start(is_write_, Buffer::contiguous(packed.data(), bytes), rank));
      packed = packed.subspan(bytes);
    }
  }

  Task serve() {
    co_await finish(served_requests_);
    window_.place(all_asked());
    if (is_write_) {
      window_.clear_marks();
    } else if (!failure_) {
      failure_ = failure_of([this] { window_.read(file_); });
    }
    start_served_shares();
    co_await finish(served_requests_);
    if (!is_write_) co_return;
    // The other aggregators would wait for this rank's data while it wrote.
    co_await finish(own_requests_);
    if (!failure_) failure_ = failure_of([this] { window_.write(file_); });
  }

  Run all_asked() const {
    std::int64_t low = kNowhere;
    std::int64_t high = 0;
    for (const Share& share : asked_) {
      if (share.bytes == 0) continue;
      low = std::min(low, share.bounds.displacement);
      high = std::max(high, share.bounds.end());
    }
    return {low, high - low};
  }

  void start_served_shares() {
    for (std::size_t rank = 0; rank < asked_.size(); ++rank) {
      const Share& share = asked_[rank];
      if (share.bytes == 0) continue;
      const Ref<const TypeLayout> layout =
          share.layout_bytes > 0 ? TypeLayout::deserialize(asked_layouts_[rank]) : nullptr;
      const Buffer place = window_.buffer_for(share.bounds, share.bytes, layout.get());
      served_requests_.push_back(start(!is_write_, place, rank));
      if (is_write_) window_.mark(place);
    }
  }

  Turn turn_;
  const File& file_;
  Gathering gathering_;
  const Transfer& transfer_;
  bool is_write_;
  std::int64_t done_ = 0;
  std::exception_ptr failure_;

  // By rank: this one's shares of that aggregator's window, and that one's of this rank's window.
  std::vector<Share> offered_;
  std::vector<Share> asked_;
  std::vector<std::vector<std::byte>> layouts_;
  std::vector<std::vector<std::byte>> asked_layouts_;
  Room packed_;
  GatheredWindow window_;
  Requests own_requests_;
  Requests served_requests_;
};

}  // namespace

Task transfer_together(Turn turn, const File& file, Transfer transfer, std::int64_t& moved) {
  const Intent intent = intent_of(transfer);
  std::vector<Intent> intents(static_cast<std::size_t>(file.comm().size()));
  const Gathering& gathering = file.gathering();
  const bool is_read = transfer.direction == Direction::read;
  const bool may_gather = gathering.is_on != 0 &&
                          (is_read ? gathering.includes_reads : gathering.includes_writes) != 0 && !file.is_atomic();
  co_await allgather(turn, bytes_of(intent), blocks_of(intents));
  const std::int64_t offset = may_gather ? first_offset_to_gather(std::move(intents)) : kNowhere;
  if (offset == kNowhere) {
    co_await share_failure(turn, failure_of([&] { moved = transfer_alone(file, transfer); }));
    co_return;
  }
  const std::exception_ptr failure = failure_of([&] {
    if (is_read) {
      transfer.data.bytes = transfer.view->bytes_before(file.system().size(), transfer.position, transfer.bytes());
    }
  });
  Rounds rounds(turn, file, transfer, failure);
  co_await rounds.run(offset);
  moved = transfer.bytes();
}

}  // namespace tessera::mpi::files
