#include "link.hpp"

#include <array>
#include <bit>
#include <new>
#include <stdexcept>
#include <string>

namespace tessera::shm {
namespace {

// Up to these sizes, a copy takes less time than inviting help does.
constexpr std::size_t kLargestUnhelpedMapped = 64 << 10;
constexpr std::size_t kLargestUnhelped = 16 << 10;

// A link that sends so many frames in this time is worth a ring.
constexpr std::uint32_t kBusyFrames = 32;
constexpr std::chrono::milliseconds kBusyTime{50};

Mapping map_whole(const MemoryFile& file, tessera_process name) {
  const Mapping start(file, 0, Segment::kInboxBytes);
  const Inbox& inbox = Segment(start.data()).inbox();
  if (inbox.owner.name != name) throw std::runtime_error("the process has gone");
  return {file, 0, Segment::bytes_for(inbox.ring_bytes)};
}

std::uint32_t take_number(Inbox& inbox) {
  if (const std::optional<std::uint32_t> number = inbox.senders.take()) return *number;
  throw std::runtime_error("more than " + std::to_string(kMostSenders) +
                           " processes send to it through shared memory; try --mca transport ^shm");
}

}  // namespace

Link::Link(Sender& sender, const MemoryFile& file, tessera_process name)
    : sender_(sender),
      name_(name),
      mapping_(map_whole(file, name)),
      segment_(mapping_->data()),
      number_(take_number(segment_.inbox())),
      cells_(sender.cells[name]),
      memory_(std::in_place, segment_.inbox(), sender.identity),
      needs_no_fence_(sender.identity.has_heavy_fence != 0 && segment_.inbox().owner.has_heavy_fence != 0),
      may_copy_(sender.copies_directly),
      eager_bytes_(std::min<std::size_t>(sender.eager_bytes, segment_.inbox().ring_bytes / 2)) {
  Inbox& inbox = segment_.inbox();
  segment_.sender(number_).identity = sender.identity;
  sender.links[name] = this;
  if (const auto ring = inbox.rings.take(0, sender.is_of_own_job(name) ? inbox.permanent_rings : 0)) {
    join(*ring);
    largest_frame_ = ring_.largest_record();
  } else {
    largest_frame_ = std::min(largest_frame_, RingWriter(segment_.ring(0), inbox.ring_bytes).largest_record());
  }
}

// Another job's process may live on, and give our number and our ring to others.
Link::~Link() {
  if (!is_retired() && !sender_.is_of_own_job(name_)) push(segment_.sender(number_).close, RecordKind::close, 0);
}

void Link::retire() {
  std::erase(sender_.lessees, this);
  ring_ = {};
  may_copy_ = false;
  memory_.reset();
  mapping_.reset();
}

void* Link::reserve_any(std::size_t size) {
  if (is_retired()) {
    alignas(8) static std::array<std::byte, Queue::kLargestRecord> bin;
    return bin.data();
  }
  if (!ring_.exists()) lease_ring_if_busy();
  const bool takes_cell = cells_.can_carry(size);
  const std::size_t record_size = takes_cell ? sizeof(CellTicket) : size;
  void* const record = reserve_record(record_size);
  if (record == nullptr) note_full(record_size);
  if (record == nullptr || !takes_cell) return record;
  ticket_ = record;
  return cells_.next_frame();
}

void* Link::reserve_record(std::size_t size) {
  if (ring_.exists()) return ring_.reserve(size);
  slot_ = Queue(segment_).take_slot(size);
  return slot_ != nullptr ? Queue::contents_of(*slot_) : nullptr;
}

tessera_send_result Link::commit_any(std::size_t size) {
  if (ticket_ != nullptr) {
    new (ticket_) CellTicket(cells_.give_away(size));
    commit_record(RecordKind::cell_ticket, sizeof(CellTicket));
  } else if (!is_retired()) {
    commit_record(RecordKind::frame, size);
  }
  return TESSERA_SENT;
}

void Link::commit_record(RecordKind kind, std::size_t size) {
  if (!ring_.exists()) return push(*slot_, kind, size);
  ring_.commit(kind, size);
  announce();
}

void Link::push(QueueNode& node, RecordKind kind, std::size_t size) {
  node = {0, number_, kind, static_cast<std::uint32_t>(size)};
  Queue(segment_).push(node);
  if (segment_.inbox().is_asleep.load() != 0) wake_peer();
}

void Link::lease_ring_if_busy() {
  if (++queued_frames_ % kBusyFrames != 0) return;
  const Clock::time_point now = Clock::now();
  if (now - std::exchange(counting_since_, now) > kBusyTime) return;
  Inbox& inbox = segment_.inbox();
  if (const std::optional<std::uint32_t> ring = inbox.rings.take(inbox.permanent_rings)) {
    join(*ring);
    lines_at_review_ = -kBusyFrames;  // so that the first review, which may come at once, finds it busy
    sender_.lessees.push_back(this);
  } else {
    inbox.is_ring_wanted.store(1, std::memory_order_relaxed);
  }
}

void Link::join(std::uint32_t ring) {
  Inbox& inbox = segment_.inbox();
  ring_ = RingWriter(segment_.ring(ring), inbox.ring_bytes);
  // Cells are never given back, and ranks that share cores lose their caches between turns.
  SenderRecord& record = segment_.sender(number_);
  if (record.pool == 0 && sender_.is_of_own_job(name_) && !sender_.is_crowded) {
    if (const std::optional<std::uint32_t> pool = inbox.pools.take()) {
      record.pool = *pool + 1;
      cells_.bring_pool(segment_.pool(*pool), inbox.ring_bytes);
    }
  }
  push(ring_.header().join, RecordKind::join, ring);
}

bool Link::review_lease() {
  const std::uint32_t lines = ring_.lines_passed();
  const bool is_busy = lines - std::exchange(lines_at_review_, lines) >= kBusyFrames || wanted_size_ != 0;
  if (is_busy || segment_.inbox().is_ring_wanted.load(std::memory_order_relaxed) == 0) return false;
  push(std::exchange(ring_, {}).header().leave, RecordKind::leave, 0);
  return true;
}

void Link::wake_peer() {
  if (segment_.inbox().is_asleep.exchange(0) != 0) sender_.bell.ring(segment_.inbox().owner.bell);
}

void Link::note_full(std::size_t size) {
  if (wanted_size_ == 0) sender_.full_links.push_back(this);
  wanted_size_ = size;
  sender_.wake_own_sleeper();
}

bool Link::has_room_again() {
  return is_retired() || (ring_.exists() ? ring_.has_room(wanted_size_) : Queue(segment_).has_room(wanted_size_));
}

void Link::ask_for_wake_up() {
  if (ring_.exists()) {
    ring_.header().producer_awaits_room.store(1);
  } else if (!is_retired()) {
    Queue(segment_).ask_for_wake_up(number_);
  }
}

tessera_transfer_status Link::get(const tessera_transfer& transfer) {
  const auto key = std::bit_cast<Key>(transfer.key);
  const bool is_allowed = may_copy_ && key.locate(transfer.offset, transfer.size, TESSERA_ACCESS_GET);
  return is_allowed && read(transfer.local, key, transfer.offset, transfer.size) ? TESSERA_DONE : TESSERA_DENIED;
}

tessera_transfer_status Link::put(const tessera_transfer& transfer) {
  const auto remote = std::bit_cast<Key>(transfer.key).locate(transfer.offset, transfer.size, TESSERA_ACCESS_PUT);
  return may_copy_ && remote && memory_->write(transfer.local, *remote, transfer.size) ? TESSERA_DONE : TESSERA_DENIED;
}

// Where this process sends too, its peer is likely to be busy with a copy of its own.
bool Link::read(void* local, const Key& key, std::uint64_t offset, std::size_t size) {
  const std::uint64_t remote = key.address + offset;
  const bool is_mapped = memory_->view(remote, size) != nullptr;
  const bool is_worth_help = !sender_.registrations.has_sends() && !sender_.is_crowded &&
                             size > (is_mapped ? kLargestUnhelpedMapped : kLargestUnhelped);
  void* record = is_worth_help ? reserve_record(sizeof(CopyInvitation)) : nullptr;
  if (record == nullptr) return may_copy_ = memory_->read(local, remote, size);

  const CopyInvitation copy{remote,    reinterpret_cast<std::uintptr_t>(local), size,
                            ++copies_, sender_.identity.name < name(),          key};
  SharedCopy& state = segment_.sender(number_).copy;
  open_copy(state, copy);
  new (record) CopyInvitation(copy);
  commit_record(RecordKind::copy_invitation, sizeof copy);
  return may_copy_ = read_share(state, copy, *memory_);
}

// An invitation may come after its copy is over, and the memory is then no longer registered.
void Link::help(SharedCopy& state, const CopyInvitation& invitation) {
  const CopyInvitation copy = invitation;
  const bool is_registered = sender_.registrations.holds(copy.key) && copy.bytes > 0 &&
                             copy.key.locate(copy.source - copy.key.address, copy.bytes, TESSERA_ACCESS_GET);
  if (is_registered && !is_retired()) write_share(state, copy, *memory_);
}

}  // namespace tessera::shm
