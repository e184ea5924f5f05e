#include "receiver.hpp"

#include <algorithm>
#include <utility>

namespace tessera::shm {
namespace {

// The rest are for other jobs.
constexpr std::uint32_t kMostPermanentRings = 16;

// Only the pages that get used take memory, but in time a busy ring uses all of its own.
std::uint32_t ring_bytes_for(const tessera_transport_setup& setup) {
  return setup.local_ranks <= 8 && setup.crowded == 0 ? kLargeRingBytes : kSmallRingBytes;
}

// A frame's first cache lines then arrive while the host is still matching the message.
template <auto kFetch>
void fetch_early(const void* frame, std::size_t size) {
  constexpr std::size_t kEarlyBytes = 8 * kLineBytes;
  for (std::size_t offset = TESSERA_FRAME_PREFIX; offset < std::min(size, kEarlyBytes); offset += kLineBytes) {
    kFetch(static_cast<const std::byte*>(frame) + offset);
  }
}

}  // namespace

Receiver::Receiver(Sender& sender, const tessera_transport_setup& setup, OnEnd on_end)
    : sender_(sender),
      events_(*setup.events),
      on_end_(std::move(on_end)),
      ring_bytes_(ring_bytes_for(setup)),
      file_(Segment::bytes_for(ring_bytes_)),
      mapping_(file_, 0, Segment::bytes_for(ring_bytes_)),
      segment_(mapping_.data(), ring_bytes_),
      queue_(segment_) {
  inbox().owner = sender.identity;
  inbox().ring_bytes = ring_bytes_;
  inbox().permanent_rings = setup.local_ranks - 1 <= kMostPermanentRings ? setup.local_ranks - 1 : 0;
}

void Receiver::take_any(Source& source, const Label& label, Label::Record record) {
  if (!source.ring.fits(record)) [[unlikely]] {
    reject(source);
    record = {RecordKind::skip_to_start, 0};
  }
  if (record.kind != RecordKind::skip_to_start) deliver(source, record.kind, label.contents(record.size), record.size);
  if (source.ring.consume(record)) offer_room(source);
}

void Receiver::take(QueueNode& slot) {
  const QueueNode node = slot;
  if (node.sender >= kMostSenders) return;
  // A link that has carried nothing ends unnoticed: we may have dropped its process already, and connected again.
  if (node.kind == RecordKind::disconnect && !has_source(node.sender)) return forget(add_source(node.sender));

  Source& source = source_numbered(node.sender);
  if (node.kind == RecordKind::join) return watch_ring(source, node.size);
  if (node.kind == RecordKind::leave) return free_ring(source);
  if (node.kind == RecordKind::close) return end(source, nullptr);
  if (node.kind == RecordKind::disconnect) return end(source, "it has dropped this process");
  if (!queue_.is_slot(slot, node.size)) return reject(source);
  deliver(source, node.kind, Queue::contents_of(slot), node.size);
  queue_.free_slot(slot, node.size);
}

void Receiver::deliver(Source& source, RecordKind kind, const void* contents, std::size_t size) {
  if (source.link_back == nullptr) {
    if (source.is_muted()) return;
    const auto link = sender_.links.find(source.name);
    if (link != sender_.links.end()) source.link_back = link->second.get();
  }
  if (kind == RecordKind::frame) [[likely]] {
    fetch_early<prefetch_for_reading>(contents, size);
    events_.deliver(source.peer, contents, size);
  } else if (kind == RecordKind::cell_ticket && size == sizeof(CellTicket)) {
    deliver_cell(source, *static_cast<const CellTicket*>(contents));
  } else if (kind != RecordKind::copy_invitation || size != sizeof(CopyInvitation)) {
    reject(source);
  } else if (source.link_back != nullptr) {
    source.link_back->help(source.record.copy, *static_cast<const CopyInvitation*>(contents));
  }
}

void Receiver::deliver_cell(Source& source, CellTicket ticket) {
  if (!source.cells->accepts(ticket)) return reject(source);
  const std::byte* frame = source.cells->frame_in(ticket.cell);
  // Our next frame goes into the same lines. If we only read them, some processors would leave the sender a copy.
  prefetch_for_writing(frame);
  fetch_early<prefetch_for_writing>(frame, ticket.size);
  events_.deliver(source.peer, frame, ticket.size);
  source.cells->keep(ticket.cell);
}

void Receiver::reject(Source& source) {
  if (source.is_muted()) return;
  mute(source.name);
  on_end_(source.name, "it has written something to shared memory that is not of this protocol");
}

void Receiver::end(Source& source, const char* failure) {
  free_ring(source);
  const tessera_process name = source.name;
  const bool is_muted = source.is_muted();
  forget(source);
  if (!is_muted) on_end_(name, failure);
}

void Receiver::offer_room(Source& source) {
  RingHeader& header = source.ring.header();
  if (header.producer_awaits_room.load() == 0) return;
  header.producer_awaits_room.store(0);
  sender_.doorbell.ring(source.record.identity.doorbell);
}

void Receiver::drain_queue() {
  queue_.drain([this](QueueNode& node) { take(node); });
  queue_.wake_senders(
      [this](std::uint32_t number) { sender_.doorbell.ring(segment_.sender(number).identity.doorbell); });
}

Receiver::Source& Receiver::source_numbered(std::uint32_t number) {
  if (has_source(number)) return *sources_[number];
  Source& source = add_source(number);
  source.peer = events_.identify(events_.context, source.name);
  source.cells = &sender_.cells[source.name];
  return source;
}

Receiver::Source& Receiver::add_source(std::uint32_t number) {
  if (number >= sources_.size()) sources_.resize(number + 1);
  SenderRecord& record = segment_.sender(number);
  sources_[number] = std::make_unique<Source>(Source{number, record, record.identity.name});
  return *sources_[number];
}

void Receiver::watch_ring(Source& source, std::uint32_t ring) {
  const std::uint32_t pool = source.record.pool;
  if (ring >= kRings || pool > kPools || source.ring.exists()) return reject(source);
  if (pool != 0 && !source.is_muted()) source.cells->set_peers_pool(segment_.pool(pool - 1), ring_bytes_);
  source.ring = RingReader(segment_.ring(ring), ring_bytes_);
  source.ring_number = ring;
  with_rings_.push_back(&source);
}

// Its sender has written the last record.
void Receiver::free_ring(Source& source) {
  if (!source.ring.exists()) return;
  while (const Label* label = source.ring.peek()) take(source, *label);
  std::exchange(source.ring, {}).wipe();
  std::erase(with_rings_, &source);
  inbox().is_ring_wanted.store(0, std::memory_order_relaxed);
  inbox().rings.give_back(source.ring_number);
}

void Receiver::forget(Source& source) {
  free_ring(source);
  const std::uint32_t number = source.number;
  source.record.pool = 0;
  sources_[number] = nullptr;
  inbox().senders.give_back(number);
}

void Receiver::mute(tessera_process name) {
  queue_.inspect([&](const QueueNode& node) {
    const std::uint32_t number = node.sender;
    if (number < kMostSenders && !has_source(number) && segment_.sender(number).identity.name == name)
      add_source(number);
  });
  for (const std::unique_ptr<Source>& source : sources_) {
    if (!source || source->name != name) continue;
    source->peer = nullptr;
    source->cells = nullptr;
    source->link_back = nullptr;
  }
}

void Receiver::dismiss(tessera_process name) {
  drain_queue();
  for (std::uint32_t number = 0; number < sources_.size(); ++number) {
    if (has_source(number) && sources_[number]->name == name) forget(*sources_[number]);
  }
}

void Receiver::dismiss_dead() {
  const auto is_dead = [this](const Source* source) {
    return source != nullptr && source->is_muted() && !sender_.doorbell.ring(source->record.identity.doorbell);
  };
  for (std::uint32_t number = 0; number < sources_.size(); ++number) {
    if (!is_dead(sources_[number].get())) continue;
    drain_queue();  // Its last node may be there, and may end it.
    if (is_dead(sources_[number].get())) forget(*sources_[number]);
  }
}

bool Receiver::has_work() const {
  return !queue_.is_empty() ||
         std::ranges::any_of(with_rings_, [](const Source* source) { return source->ring.peek() != nullptr; });
}

}  // namespace tessera::shm
