// The locks of one rank's part of a window. They lie in shared memory if the node has any, so that its other ranks take
// them without the owner's help. The owner takes them on behalf of the ranks of other nodes.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "mpi/objects/datatypes/layout/type_layout.hpp"

namespace tessera::mpi::rma {

enum class LockType : std::uint8_t { shared, exclusive };

// The lock of MPI_Win_lock: a reader-writer ticket lock, so that nobody starves.
class EpochLock {
 public:
  struct Ticket {
    std::uint64_t asked_before;
    LockType type;
  };

  Ticket ask(LockType type) { return {asked_.fetch_add(weight(type)), type}; }
  // Takes a shared lock if that needs no wait.
  bool try_shared() {
    for (std::uint64_t asked = asked_.load(); is_granted({asked, LockType::shared});) {
      if (asked_.compare_exchange_weak(asked, asked + weight(LockType::shared))) return true;
    }
    return false;
  }
  bool is_granted(Ticket ticket) const {
    const std::uint64_t difference = released_.load() ^ ticket.asked_before;
    return (ticket.type == LockType::shared ? static_cast<std::uint32_t>(difference) : difference) == 0;
  }
  void release(LockType type) { released_.fetch_add(weight(type)); }

 private:
  // Both words count exclusive locks in the lower half and shared ones in the upper.
  static std::uint64_t weight(LockType type) { return type == LockType::shared ? std::uint64_t{1} << 32 : 1; }

  std::atomic<std::uint64_t> asked_ = 0;
  std::atomic<std::uint64_t> released_ = 0;
};

// Zeroed memory is a valid initial state.
struct Control {
  alignas(128) EpochLock epoch_lock;
  // Whether the owner holds tickets for others, and so must hear of every release.
  std::atomic<bool> has_waiting_tickets = false;
  // Set when a ticket will never be released, because its holder is lost or has given up. No later one is granted.
  std::atomic<bool> is_broken = false;
  std::atomic<int> sleepers = 0;  // the waits for this lock that have gone to sleep

  // The owner's own sleeping waits, for any of the window's locks.
  alignas(128) std::atomic<int> sleeping_waits = 0;

  // A spin lock for each accumulate and atomic call, and for the list below: one more than the holder's rank, or 0.
  alignas(128) std::atomic<int> updater = 0;
  // As much of a dynamic window's memory as fits here. Only the owner knows of the rest.
  std::array<Run, 30> attached{};
};

}  // namespace tessera::mpi::rma
