// The locks of one rank's part of a window. They lie in shared memory if the node has any, so that its other ranks
// take them without the owner's help, and on a par with the owner, who takes them for the ranks elsewhere.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <thread>

#include "mpi/base/copy/cache_hints.hpp"
#include "mpi/objects/datatypes/layout/type_layout.hpp"

namespace tessera::mpi::rma {

enum class LockType : std::uint8_t { shared, exclusive };

// Its holder never waits for anything.
class SpinLock {
 public:
  void lock() {
    while (is_held_.exchange(true)) {
      for (int spins = 0; is_held_.load(std::memory_order_relaxed); ++spins) {
        spins < kSpinsBeforeYielding ? pause_spinning() : std::this_thread::yield();
      }
    }
  }
  void unlock() { is_held_.store(false, std::memory_order_release); }

 private:
  static constexpr int kSpinsBeforeYielding = 100;

  std::atomic<bool> is_held_ = false;
};

// MPI_Win_lock's. It is granted in the order of asking, so that nobody starves.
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

inline bool contains(Run outer, Run inner) {
  return inner.displacement >= outer.displacement && inner.displacement <= outer.end() &&
         inner.size <= outer.end() - inner.displacement;
}

// All zeros is its first state.
struct Control {
  alignas(128) EpochLock epoch_lock;
  // Whether the owner holds tickets for others, and so must hear of every release.
  std::atomic<bool> has_waiting_tickets = false;

  // Held for each accumulate and atomic call, whichever way it comes, and for the list below.
  alignas(128) SpinLock update_lock;
  // As much of a dynamic window's memory as fits here. Only the owner knows of the rest.
  std::array<Run, 30> attached{};
};

}  // namespace tessera::mpi::rma
