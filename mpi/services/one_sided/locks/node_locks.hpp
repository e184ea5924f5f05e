#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <span>
#include <vector>

#include "mpi/engine/progress/progress.hpp"
#include "mpi/services/one_sided/memory_map.hpp"

namespace tessera::mpi::rma {

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

// As wait_until. Returns whether the predicate holds.
template <class Predicate>
bool wait_by(Deadline deadline, const Predicate& predicate, OutsideCause cause = {}) {
  using Clock = std::chrono::steady_clock;
  if (deadline) {
    const auto left = std::chrono::ceil<std::chrono::microseconds>(*deadline - Clock::now());
    cause.recheck_us = std::max<std::int64_t>(left.count(), 0);
  }
  wait_until([&] { return predicate() || (deadline && Clock::now() >= *deadline); }, cause);
  return predicate();
}

// The epoch locks that this process can touch: its own, and those of the ranks with which it shares memory.
//
// A ticket lock does not know its holders. So once one of those ranks is lost, a lock that is not free counts as
// broken.
class NodeLocks {
 public:
  NodeLocks(const Communicator& communicator, const MemoryMap& map);

  // Null if the rank's lock is out of reach.
  Control* control(int rank) const { return map_.part(rank).control; }
  // The other ranks that share these locks.
  std::span<const int> neighbours() const { return neighbours_; }

  // False if the deadline comes first. Throws, and gives up the ticket, if the lock is broken.
  bool await(int rank, EpochLock::Ticket ticket, Deadline deadline) const {
    return control(rank)->epoch_lock.is_granted(ticket) || await_slowly(rank, ticket, deadline);
  }

  void release(int rank, LockType type) const {
    control(rank)->epoch_lock.release(type);
    if (control(rank)->sleepers != 0) wake_sleepers();
  }

  void mark_broken(int rank) const;

 private:
  class SleepNotice;

  bool await_slowly(int rank, EpochLock::Ticket ticket, Deadline deadline) const;
  bool has_lost_neighbour() const;
  void wake_sleepers() const;

  const Communicator& communicator_;
  const MemoryMap& map_;
  std::vector<int> neighbours_;
};

[[noreturn, gnu::cold]] void reject_broken_lock(int rank);

}  // namespace tessera::mpi::rma
