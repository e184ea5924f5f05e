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

std::uint32_t ring_bytes_in(const MemoryFile& file, tessera_process name) {
  const Mapping start(file, 0, Segment::kInboxBytes);
  const Inbox& inbox = Segment(start.data(), 0).inbox();
  if (inbox.owner.name != name) throw std::runtime_error("the process has gone");
  return inbox.ring_bytes == kLargeRingBytes ? kLargeRingBytes : kSmallRingBytes;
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
      ring_bytes_(ring_bytes_in(file, name)),
      mapping_(std::in_place, file, 0, Segment::bytes_for(ring_bytes_)),
      segment_(mapping_->data(), ring_bytes_),
      number_(take_number(segment_.inbox())),
      cells_(sender.cells[name]),
      memory_(std::in_place, segment_.inbox(), sender.identity),
      needs_no_fence_(sender.identity.has_heavy_fence != 0 && segment_.inbox().owner.has_heavy_fence != 0),
      may_copy_(sender.uses_single_copy),
      eager_bytes_(std::min<std::size_t>(sender.eager_bytes, ring_bytes_ / 2)) {
  Inbox& inbox = segment_.inbox();
  segment_.sender(number_).identity = sender.identity;
  if (const auto ring = inbox.rings.take(0, sender.is_of_own_job(name) ? std::min(inbox.permanent_rings, kRings) : 0)) {
    join(*ring);
    largest_frame_ = ring_.largest_record();
  } else {
    largest_frame_ = std::min(largest_frame_, RingWriter(segment_.ring(0), ring_bytes_).largest_record());
  }
}

void Link::end(RecordKind kind) {
  if (!is_retired()) push(segment_.sender(number_).close, kind, 0);
  retire();
}

void Link::retire() {
  std::erase(sender_.ring_leases, this);
  ring_ = {};
  cells_ = {};
  may_copy_ = false;
  memory_.reset();
  mapping_.reset();
}

void Link::fail() {
  has_failed_ = true;
  std::erase(sender_.full_links, this);
  end(RecordKind::disconnect);
}

void* Link::reserve_any(std::size_t size) {
  if (is_retired()) {
    alignas(8) static std::array<std::byte, Queue::kLargestRecord> bin;
    return has_failed_ ? nullptr : bin.data();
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
    demote_lines(cells_.next_frame() + TESSERA_FRAME_PREFIX, size - TESSERA_FRAME_PREFIX);
    new (ticket_) CellTicket(cells_.hand_out(size));
    commit_record(RecordKind::cell_ticket, sizeof(CellTicket));
  } else if (!is_retired()) {
    commit_record(RecordKind::frame, size);
  }
  return TESSERA_SENT;
}

void Link::commit_record(RecordKind kind, std::size_t size) {
  if (!ring_.exists()) return push(*slot_, kind, size);
  ring_.commit(kind, size);
  wake_peer_if_asleep();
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
    sender_.ring_leases.push_back(this);
  } else {
    inbox.is_ring_wanted.store(1, std::memory_order_relaxed);
  }
}

void Link::join(std::uint32_t ring) {
  Inbox& inbox = segment_.inbox();
  ring_ = RingWriter(segment_.ring(ring), ring_bytes_);
  // Other jobs get no pool, since pools are never given back. Nor do ranks that share cores, whose caches are cold
  // anyway.
  SenderRecord& record = segment_.sender(number_);
  if (record.pool == 0 && sender_.is_of_own_job(name_) && !sender_.is_oversubscribed) {
    if (const std::optional<std::uint32_t> pool = inbox.pools.take()) {
      record.pool = *pool + 1;
      cells_.add_own_pool(segment_.pool(*pool), ring_bytes_);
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
  if (segment_.inbox().is_asleep.exchange(0) != 0) sender_.doorbell.ring(segment_.inbox().owner.doorbell);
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

std::optional<std::uint64_t> Link::locate(const tessera_transfer& transfer, std::uint32_t access) const {
  const auto key = std::bit_cast<Key>(transfer.key);
  if (!may_copy_ || !key.is_published_in(segment_)) return std::nullopt;
  return key.locate(transfer.offset, transfer.size, access);
}

tessera_transfer_status Link::get(const tessera_transfer& transfer) {
  if (!locate(transfer, TESSERA_ACCESS_GET)) return TESSERA_DENIED;
  return read(transfer.local, std::bit_cast<Key>(transfer.key), transfer.offset, transfer.size) ? TESSERA_DONE
                                                                                                : TESSERA_DENIED;
}

tessera_transfer_status Link::put(const tessera_transfer& transfer) {
  const std::optional<std::uint64_t> remote = locate(transfer, TESSERA_ACCESS_PUT);
  return remote && memory_->write(transfer.local, *remote, transfer.size) ? TESSERA_DONE : TESSERA_DENIED;
}

// Where this process sends too, its peer is likely to be busy with a copy of its own. A process of another job is not
// asked for help: if it died halfway through a chunk, nothing would end the wait for it.
bool Link::read(void* local, const Key& key, std::uint64_t offset, std::size_t size) {
  const std::uint64_t remote = key.address + offset;
  const bool is_mapped = memory_->view(remote, size) != nullptr;
  const bool is_worth_help = !sender_.registrations.has_sends() && !sender_.is_oversubscribed &&
                             sender_.is_of_own_job(name_) &&
                             size > (is_mapped ? kLargestUnhelpedMapped : kLargestUnhelped);
  void* record = is_worth_help ? reserve_record(sizeof(CopyInvitation)) : nullptr;
  if (record == nullptr) return may_copy_ = memory_->read(local, remote, size);

  const CopyInvitation copy{remote,    reinterpret_cast<std::uintptr_t>(local),  size,
                            ++copies_, sender_.identity.name < name() ? 1U : 0U, key};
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
