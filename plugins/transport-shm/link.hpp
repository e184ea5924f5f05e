#pragma once

#include <tessera/transport.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <new>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cells.hpp"
#include "peer_memory.hpp"
#include "queue.hpp"
#include "registrations.hpp"
#include "ring.hpp"
#include "shared_copy.hpp"
#include "system.hpp"

namespace tessera::shm {

class Link;

using Clock = std::chrono::steady_clock;

// What a rank's links have in common.
struct Sender {
  // Another thread may be asleep. It must wake and arm again, to take account of what has changed.
  void wake_own_sleeper() const {
    if (is_armed) doorbell.ring(doorbell.number());
  }
  bool is_of_own_job(tessera_process name) const {
    return name >> TESSERA_RANK_BITS == identity.name >> TESSERA_RANK_BITS;
  }

  Doorbell doorbell;
  Identity identity{};
  Registrations registrations;
  std::size_t eager_bytes = 0;
  bool uses_single_copy = false;
  bool is_oversubscribed = false;
  bool is_armed = false;
  std::unordered_map<tessera_process, Cells> cells;
  std::unordered_map<tessera_process, std::unique_ptr<Link>> links;
  std::vector<Link*> full_links;
  std::vector<Link*> ring_leases;  // those with a ring that is not permanent
};

// Our way into another process's memory: its queue, or one of its rings.
//
// On a small node each rank has a ring for good. Otherwise a link leases one when it becomes busy, and gives it up when
// it has been idle and another wants it. Both changes are told through the queue, which keeps the frames in order.
class Link {
 public:
  Link(Sender& sender, const MemoryFile& file, tessera_process name);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

  tessera_process name() const { return name_; }
  std::size_t largest_frame() const { return largest_frame_; }
  std::size_t eager_bytes() const { return eager_bytes_; }

  void* reserve(std::size_t size) {
    ticket_ = nullptr;
    void* line = Label::is_one_line(size) ? ring_.reserve_line() : nullptr;
    return line != nullptr ? line : reserve_any(size);
  }

  tessera_send_result commit(std::size_t size) {
    if (!Label::is_one_line(size) || !ring_.exists()) return commit_any(size);
    ring_.commit_line(RecordKind::frame, size);
    wake_peer_if_asleep();
    return TESSERA_SENT;
  }

  tessera_transfer_status get(const tessera_transfer& transfer);
  tessera_transfer_status put(const tessera_transfer& transfer);
  void expect_short_answer() { ring_.expect_short_record(); }
  // Does a share of the peer's read.
  void help(SharedCopy& state, const CopyInvitation& invitation);

  // For a link that is full.
  bool has_room_again();
  void ask_for_wake_up();
  void forget_fullness() { wanted_size_ = 0; }

  // Called from time to time while it leases a ring. Returns whether it has given its ring up.
  bool review_lease();

  bool has_peer_closed() const { return segment_.inbox().is_closed.load() != 0; }
  // Tells the peer, with `close` or `disconnect`, that no record follows. It can then reuse our number and our ring.
  void end(RecordKind kind);
  // Both unmap the peer's memory. After the first, frames are dropped; after the second, there is no room.
  void retire();
  void fail();

 private:
  bool is_retired() const { return !mapping_; }

  std::optional<std::uint64_t> locate(const tessera_transfer& transfer, std::uint32_t access) const;
  bool read(void* local, const Key& key, std::uint64_t offset, std::size_t size);

  void* reserve_any(std::size_t size);
  void* reserve_record(std::size_t size);
  tessera_send_result commit_any(std::size_t size);
  void commit_record(RecordKind kind, std::size_t size);
  void push(QueueNode& node, RecordKind kind, std::size_t size);

  void lease_ring_if_busy();
  void join(std::uint32_t ring);

  // The record's store and the load of is_asleep must not swap, nor the sleeper's store and its look at the ring.
  // A fence here would stall each send until its cache line has come over, so the sleeper fences for both if it can.
  void wake_peer_if_asleep() {
    if (needs_no_fence_) [[likely]] {
      std::atomic_signal_fence(std::memory_order_seq_cst);
    } else {
      std::atomic_thread_fence(std::memory_order_seq_cst);
    }
    if (segment_.inbox().is_asleep.load() != 0) [[unlikely]] {
      wake_peer();
    }
  }
  void wake_peer();
  void note_full(std::size_t size);

  Sender& sender_;
  tessera_process name_;
  std::uint32_t ring_bytes_;
  std::optional<Mapping> mapping_;
  Segment segment_;
  std::uint32_t number_;  // among the peer's senders
  RingWriter ring_;
  Cells& cells_;
  void* ticket_ = nullptr;
  QueueNode* slot_ = nullptr;  // between a reserve and its commit
  std::optional<PeerMemory> memory_;
  bool needs_no_fence_;
  bool may_copy_;
  bool has_failed_ = false;
  std::uint32_t copies_ = 0;
  std::size_t wanted_size_ = 0;
  std::size_t largest_frame_ = Queue::kLargestRecord;
  std::size_t eager_bytes_;

  std::uint32_t queued_frames_ = 0;
  Clock::time_point counting_since_ = Clock::now();
  std::uint32_t lines_at_review_ = 0;
};

}  // namespace tessera::shm
