#include "link.hpp"

#include <new>
#include <stdexcept>
#include <string>

#include "regions.hpp"

namespace tessera::shm {
namespace {

// Up to these sizes, the two copies through a ring take less time than the exchange that a direct copy needs.
constexpr std::size_t kLargestUnreadMapped = 16 << 10;
constexpr std::size_t kLargestUnreadAwaited = 32 << 10;
constexpr std::size_t kLargestUnread = 64 << 10;
// And these take less time than inviting help does.
constexpr std::size_t kLargestUnhelpedMapped = 64 << 10;
constexpr std::size_t kLargestUnhelped = 16 << 10;

std::uint32_t take_ring(Inbox& inbox, tessera_process name) {
  if (inbox.owner.name != name) throw std::runtime_error("the process has gone");
  const std::uint32_t ring = inbox.rings_taken.fetch_add(1);
  if (ring >= inbox.ring_capacity) {
    throw std::runtime_error("more than " + std::to_string(inbox.ring_capacity) +
                             " processes have sent to it through shared memory; try --mca transport ^shm");
  }
  return ring;
}

}  // namespace

Link::Link(Sender& sender, const MemoryFile& file, tessera_process name)
    : sender_(sender),
      inbox_mapping_(file, 0, kInboxBytes),
      inbox_(*reinterpret_cast<Inbox*>(inbox_mapping_.data())),
      ring_index_(take_ring(inbox_, name)),
      ring_mapping_(file, ring_offset(inbox_.ring_bytes, ring_index_), inbox_.ring_bytes),
      ring_(ring_mapping_.data(), inbox_.ring_bytes),
      cells_(sender.cells[name]),
      memory_(inbox_, sender.identity),
      may_copy_(sender.copies_directly) {
  ring_.header().producer = sender.identity;
  // Ranks that share cores lose their caches between turns.
  if (ring_index_ < kRingsWithPools && !sender.is_crowded) {
    pool_mapping_.emplace(file, pool_offset(inbox_.ring_bytes, ring_index_), inbox_.ring_bytes);
    cells_.bring_pool(pool_mapping_->data(), inbox_.ring_bytes);
  }
  sender.links[name] = this;
}

void* Link::reserve_any(std::size_t size) {
  if (!cells_.can_carry(size)) return reserve_record(size);
  ticket_ = reserve_record(sizeof(CellTicket));
  return ticket_ != nullptr ? cells_.next_frame() : nullptr;
}

void* Link::reserve_record(std::size_t size) {
  void* record = ring_.reserve(size);
  if (record == nullptr) note_full(size);
  return record;
}

tessera_send_result Link::commit_long(std::size_t size) {
  if (ticket_ != nullptr) {
    new (ticket_) CellTicket(cells_.give_away(size));
    ring_.commit(RecordKind::cell_ticket, sizeof(CellTicket));
  } else {
    ring_.commit(RecordKind::frame, size);
  }
  announce();
  return TESSERA_SENT;
}

void Link::announce_with_fence() {
  if (ring_.header().is_watched.load(std::memory_order_relaxed) == 0) {
    inbox_.news[ring_index_ / 64].fetch_or(std::uint64_t{1} << ring_index_ % 64);
    return;
  }
  std::atomic_thread_fence(std::memory_order_seq_cst);
  needs_no_fence_ = sender_.identity.has_heavy_fence != 0 && inbox_.owner.has_heavy_fence != 0;
}

void Link::wake_peer() {
  if (inbox_.is_asleep.exchange(0) != 0) sender_.bell.ring(inbox_.owner.bell);
}

void Link::note_full(std::size_t size) {
  if (wanted_size_ == 0) sender_.full_links.push_back(this);
  wanted_size_ = size;
  sender_.wake_own_sleeper();
}

bool Link::read(void* local, std::uint64_t remote, std::size_t size, bool is_mutual) {
  if (!may_copy_) return false;
  const bool is_mapped = memory_.view(remote, size) != nullptr;
  const bool is_worth_help =
      !is_mutual && !sender_.is_crowded && size > (is_mapped ? kLargestUnhelpedMapped : kLargestUnhelped);
  void* record = is_worth_help ? ring_.reserve(sizeof(CopyInvitation)) : nullptr;
  if (record == nullptr) return may_copy_ = memory_.read(local, remote, size);

  const CopyInvitation copy{remote, reinterpret_cast<std::uintptr_t>(local), size, ++copies_,
                            sender_.identity.name < name()};
  open_copy(ring_.header().copy, copy);
  new (record) CopyInvitation(copy);
  ring_.commit(RecordKind::copy_invitation, sizeof copy);
  announce();
  return may_copy_ = read_share(ring_.header().copy, copy, memory_);
}

bool Link::write(const void* local, std::uint64_t remote, std::size_t size) {
  return may_copy_ && memory_.write(local, remote, size);
}

// The receiver of an awaited send can still ask for frames, should those prove faster.
bool Link::favours_read(const void* data, std::size_t size, bool is_awaited) {
  if (!may_copy_ || size <= kLargestUnreadMapped) return false;
  if (find_region(*sender_.regions, reinterpret_cast<std::uintptr_t>(data), size) != nullptr) return true;
  return size > std::min(eager_bytes(), is_awaited ? kLargestUnreadAwaited : kLargestUnread);
}

}  // namespace tessera::shm
