#include "receiver.hpp"

#include <algorithm>
#include <utility>

namespace tessera::shm {
namespace {

// The rest are for other jobs.
constexpr std::uint32_t kMostPermanentRings = 16;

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
      file_(Segment::bytes_for(ring_bytes_)),
      mapping_(file_, 0, Segment::bytes_for(ring_bytes_)),
      segment_(mapping_.data()),
      queue_(segment_) {
  inbox().owner = sender.identity;
  inbox().ring_bytes = ring_bytes_;
  inbox().permanent_rings = setup.local_ranks - 1 <= kMostPermanentRings ? setup.local_ranks - 1 : 0;
}

void Receiver::take_any(Source& source, const Label& record) {
  deliver(source, record.kind(), record.contents(), record.size());
  if (source.ring.consume(record)) offer_room(source);
}

void Receiver::take(QueueNode& node) {
  Source& source = source_numbered(node.sender);
  if (node.kind == RecordKind::join) return watch_ring(source, node.size);
  if (node.kind == RecordKind::leave) return free_ring(source);
  if (node.kind == RecordKind::close) return forget(source);
  deliver(source, node.kind, Queue::contents_of(node), node.size);
  queue_.free_slot(node);
}

void Receiver::deliver(Source& source, RecordKind kind, const void* contents, std::size_t size) {
  if (source.way_back == nullptr) {
    const auto link = sender_.links.find(source.record.identity.name);
    if (link != sender_.links.end()) source.way_back = link->second;
  }
  if (kind == RecordKind::frame) [[likely]] {
    fetch_early<read_line>(contents, size);
    events_.deliver(source.peer, contents, size);
  } else if (kind == RecordKind::cell_ticket) {
    const auto& ticket = *static_cast<const CellTicket*>(contents);
    const std::byte* frame = source.cells.frame_in(ticket.cell);
    // Our next frame goes into the same lines, and some processors would leave the sender a copy of those that we only
    // read.
    claim_line(frame);
    fetch_early<claim_line>(frame, ticket.size);
    events_.deliver(source.peer, frame, ticket.size);
    source.cells.keep(ticket.cell);
  } else if (kind == RecordKind::copy_invitation && source.way_back != nullptr) {
    source.way_back->help(source.record.copy, *static_cast<const CopyInvitation*>(contents));
  }
}

void Receiver::offer_room(Source& source) {
  RingHeader& header = source.ring.header();
  if (header.producer_awaits_room.load() == 0) return;
  header.producer_awaits_room.store(0);
  sender_.bell.ring(source.record.identity.bell);
}

void Receiver::drain_queue() {
  queue_.drain([this](QueueNode& node) { take(node); });
  queue_.wake_senders([this](std::uint32_t number) { sender_.bell.ring(segment_.sender(number).identity.bell); });
}

Receiver::Source& Receiver::source_numbered(std::uint32_t number) {
  if (number >= sources_.size()) sources_.resize(number + 1);
  std::unique_ptr<Source>& source = sources_[number];
  if (!source) {
    SenderRecord& record = segment_.sender(number);
    const tessera_process name = record.identity.name;
    source =
        std::make_unique<Source>(Source{number, record, events_.identify(events_.context, name), sender_.cells[name]});
  }
  return *source;
}

void Receiver::watch_ring(Source& source, std::uint32_t ring) {
  if (source.record.pool != 0) source.cells.find_peers_pool(segment_.pool(source.record.pool - 1));
  source.ring = RingReader(segment_.ring(ring), ring_bytes_);
  source.ring_number = ring;
  with_rings_.push_back(&source);
}

// Its sender has written the last record.
void Receiver::free_ring(Source& source) {
  while (const Label* record = source.ring.peek()) take(source, *record);
  std::exchange(source.ring, {}).wipe();
  std::erase(with_rings_, &source);
  inbox().is_ring_wanted.store(0, std::memory_order_relaxed);
  inbox().rings.give_back(source.ring_number);
}

void Receiver::forget(Source& source) {
  if (source.ring.exists()) free_ring(source);
  const std::uint32_t number = source.number;
  sources_[number] = nullptr;
  inbox().senders.give_back(number);
}

void Receiver::dismiss(tessera_process name) {
  drain_queue();
  const auto is_it = [name](const auto& source) { return source && source->record.identity.name == name; };
  if (const auto source = std::ranges::find_if(sources_, is_it); source != sources_.end()) forget(**source);
}

bool Receiver::has_work() const {
  return !queue_.is_empty() ||
         std::ranges::any_of(with_rings_, [](const Source* source) { return source->ring.peek() != nullptr; });
}

}  // namespace tessera::shm
