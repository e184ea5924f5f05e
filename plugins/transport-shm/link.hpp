#pragma once

#include <tessera/transport.h>

#include <algorithm>
#include <new>
#include <optional>
#include <unordered_map>
#include <vector>

#include "cells.hpp"
#include "peer_memory.hpp"
#include "ring.hpp"
#include "shared_copy.hpp"
#include "system.hpp"

namespace tessera::shm {

class Link;

// What a rank's links have in common.
struct Sender {
  // Another thread may be asleep, and must then come and arm anew.
  void wake_own_sleeper() const {
    if (is_armed) bell.ring(bell.number());
  }

  Bell bell;
  Identity identity{};
  const RegionList* regions = nullptr;
  std::size_t eager_bytes = 0;
  bool copies_directly = false;
  bool is_crowded = false;
  bool is_armed = false;
  std::unordered_map<tessera_process, Link*> links;
  std::unordered_map<tessera_process, Cells> cells;
  std::vector<Link*> full_links;
};

// Our ring in another process's memory.
class Link {
 public:
  Link(Sender& sender, const MemoryFile& file, tessera_process name);

  tessera_process name() const { return inbox_.owner.name; }
  bool has_peer_closed() const { return inbox_.is_closed.load() != 0; }
  std::size_t largest_frame() const { return ring_.largest_record(); }
  std::size_t eager_bytes() const { return std::min<std::size_t>(sender_.eager_bytes, inbox_.ring_bytes / 2); }

  void* reserve(std::size_t size) {
    ticket_ = nullptr;
    void* line = Label::is_one_line(size) ? ring_.reserve_line() : nullptr;
    return line != nullptr ? line : reserve_any(size);
  }

  // The peer was the last to read the ring.
  bool is_held_elsewhere() const { return ticket_ == nullptr; }

  tessera_send_result commit(std::size_t size) {
    if (!Label::is_one_line(size)) return commit_long(size);
    ring_.commit_line(RecordKind::frame, size);
    announce();
    return TESSERA_SENT;
  }

  bool read(void* local, std::uint64_t remote, std::size_t size, bool is_mutual);
  bool write(const void* local, std::uint64_t remote, std::size_t size);
  bool favours_read(const void* data, std::size_t size, bool is_awaited);
  void expect_short_answer() { ring_.expect_short_record(); }
  // Does a share of the peer's read.
  void help(SharedCopy& state, const CopyInvitation& copy) { write_share(state, copy, memory_); }

  // For a link that is full.
  bool has_room_again() { return ring_.has_room(wanted_size_); }
  void ask_for_wake_up() { ring_.header().producer_awaits_room.store(1); }
  void forget_fullness() { wanted_size_ = 0; }

 private:
  void* reserve_any(std::size_t size);
  void* reserve_record(std::size_t size);
  tessera_send_result commit_long(std::size_t size);

  // The record's store and the load of is_asleep must not swap, nor the sleeper's store and its look at the ring.
  // A fence here would stall each send until its cache line has come over, so the sleeper fences for both if it can.
  void announce() {
    if (needs_no_fence_) [[likely]] {
      std::atomic_signal_fence(std::memory_order_seq_cst);
    } else {
      announce_with_fence();
    }
    if (inbox_.is_asleep.load() != 0) [[unlikely]] {
      wake_peer();
    }
  }
  void announce_with_fence();
  void wake_peer();
  void note_full(std::size_t size);

  Sender& sender_;
  Mapping inbox_mapping_;
  Inbox& inbox_;
  std::uint32_t ring_index_;
  Mapping ring_mapping_;
  RingWriter ring_;
  std::optional<Mapping> pool_mapping_;
  Cells& cells_;
  void* ticket_ = nullptr;
  PeerMemory memory_;
  bool needs_no_fence_ = false;
  bool may_copy_;
  std::uint32_t copies_ = 0;
  std::size_t wanted_size_ = 0;
};

}  // namespace tessera::shm
