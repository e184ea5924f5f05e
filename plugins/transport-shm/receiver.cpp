#include "receiver.hpp"

#include <algorithm>
#include <bit>

namespace tessera::shm {
namespace {

constexpr std::size_t kMostWatchedRings = 16;
constexpr std::uint32_t kRingsForOtherJobs = 256;

// Only the pages that get used take memory, but in time a busy ring uses all of its own.
std::uint32_t ring_bytes_for(const tessera_transport_setup& setup) {
  return setup.local_ranks <= 8 && setup.crowded == 0 ? 512 << 10 : 64 << 10;
}

void read_line(const std::byte* line) { __builtin_prefetch(line); }

// A frame's first data comes over while the host is still matching the message.
template <auto kFetch>
void fetch_early(const void* frame, std::size_t size) {
  constexpr std::size_t kEarlyBytes = 8 * kLineBytes;
  for (std::size_t offset = TESSERA_FRAME_PREFIX; offset < std::min(size, kEarlyBytes); offset += kLineBytes) {
    kFetch(static_cast<const std::byte*>(frame) + offset);
  }
}

}  // namespace

Receiver::Receiver(Sender& sender, const tessera_transport_setup& setup)
    : sender_(sender),
      events_(*setup.events),
      ring_bytes_(ring_bytes_for(setup)),
      inlets_(std::min(setup.local_ranks + kRingsForOtherJobs, kMostRings)),
      file_(ring_offset(ring_bytes_, inlets_.size())),
      mapping_(file_, 0, ring_offset(ring_bytes_, inlets_.size())) {
  inbox().owner = sender.identity;
  inbox().ring_bytes = ring_bytes_;
  inbox().ring_capacity = static_cast<std::uint32_t>(inlets_.size());
}

void Receiver::take_any(Inlet& inlet, const Label& record) {
  RingHeader& header = inlet.ring.header();
  if (inlet.way_back == nullptr) {
    const auto link = sender_.links.find(header.producer.name);
    if (link != sender_.links.end()) inlet.way_back = link->second;
  }
  if (record.kind() == RecordKind::frame) [[likely]] {
    fetch_early<read_line>(record.contents(), record.size());
    events_.deliver(inlet.peer, record.contents(), record.size());
  } else if (record.kind() == RecordKind::cell_ticket) {
    const auto& ticket = *static_cast<const CellTicket*>(record.contents());
    const std::byte* frame = inlet.cells.frame_in(ticket.cell);
    // Our next frame goes into the same lines, and some processors would leave the sender a copy of those that we only
    // read.
    claim_line(frame);
    fetch_early<claim_line>(frame, ticket.size);
    events_.deliver(inlet.peer, frame, ticket.size);
    inlet.cells.keep(ticket.cell);
  } else if (record.kind() == RecordKind::copy_invitation && inlet.way_back != nullptr) {
    inlet.way_back->help(header.copy, *static_cast<const CopyInvitation*>(record.contents()));
  }
  if (inlet.ring.consume(record)) offer_room(inlet);
}

void Receiver::offer_room(Inlet& inlet) {
  RingHeader& header = inlet.ring.header();
  if (header.producer_awaits_room.load() == 0) return;
  header.producer_awaits_room.store(0);
  sender_.bell.ring(header.producer.bell);
}

// News is cleared before its ring is read, so whatever we then miss sets it again.
bool Receiver::poll_unwatched() {
  bool found = false;
  for (std::size_t word = 0; word < news_words(); ++word) {
    if (inbox().news[word].load(std::memory_order_relaxed) == 0) continue;
    found = true;
    for (std::uint64_t bits = inbox().news[word].exchange(0); bits != 0; bits &= bits - 1) {
      hear_news_of(static_cast<std::uint32_t>(word * 64 + static_cast<std::size_t>(std::countr_zero(bits))));
    }
  }
  std::size_t kept = 0;
  for (Inlet* inlet : with_news_) {
    const Label* record = inlet->ring.peek();
    inlet->is_listed = record != nullptr;
    if (record == nullptr) continue;
    take(*inlet, *record);
    with_news_[kept++] = inlet;
  }
  with_news_.resize(kept);
  return found || kept > 0;
}

void Receiver::hear_news_of(std::uint32_t ring) {
  std::unique_ptr<Inlet>& inlet = inlets_[ring];
  if (!inlet) {
    const RingReader reader(mapping_.data() + ring_offset(ring_bytes_, ring), ring_bytes_);
    const tessera_process name = reader.header().producer.name;
    inlet = std::make_unique<Inlet>(Inlet{reader, events_.identify(events_.context, name), sender_.cells[name]});
    if (ring < kRingsWithPools) inlet->cells.find_peers_pool(mapping_.data() + pool_offset(ring_bytes_, ring));
    if (watched_.size() < kMostWatchedRings) {
      watched_.push_back(inlet.get());
      inlet->is_listed = true;
      reader.header().is_watched.store(1, std::memory_order_relaxed);
    }
  }
  if (!std::exchange(inlet->is_listed, true)) with_news_.push_back(inlet.get());
}

std::size_t Receiver::news_words() const {
  return (std::min<std::size_t>(inbox().rings_taken.load(), inlets_.size()) + 63) / 64;
}

bool Receiver::has_work() const {
  const auto has_record = [](const Inlet* inlet) { return inlet->ring.peek() != nullptr; };
  if (std::any_of(watched_.begin(), watched_.end(), has_record) || !with_news_.empty()) return true;
  // News of a watched ring is stale, and polls do not clear it while there is no other ring.
  return inbox().rings_taken.load() > watched_.size() &&
         std::any_of(inbox().news.begin(), inbox().news.begin() + static_cast<std::ptrdiff_t>(news_words()),
                     [](const auto& word) { return word.load() != 0; });
}

}  // namespace tessera::shm
