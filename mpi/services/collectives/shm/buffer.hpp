// A communicator's shared-memory collective buffer on one node: a ring of flags and a ring of slots for each rank.
// Data of up to 48 bytes shares the cache line of its flag, and longer data lies in a slot.
#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "mpi/base/copy/cache_hints.hpp"
#include "mpi/engine/shared_memory.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/services/collectives/shm/flags.hpp"
#include "mpi/services/collectives/team.hpp"

namespace tessera::mpi::coll {

struct NodePlatform {
  template <class T>
  using Atomic = std::atomic<T>;

  static constexpr std::size_t kLineBytes = 64;
  static constexpr Step kFlags = 64;
  static constexpr Step kSlots = 8;

  static void pause() { pause_spinning(); }
  static void prefetch(void* line) { prefetch_for_write(line); }

  // Throws if a member of the communicator is lost.
  template <class Predicate, class BeforeSleep>
  void wait(int writer, const Predicate& predicate, const BeforeSleep& before_sleep) const {
    struct Hook final : Runnable {
      explicit Hook(const BeforeSleep& call) : action(call) {}
      void run() override { action(); }
      const BeforeSleep& action;
    } hook(before_sleep);
    wait_in_engine(writer, Condition(predicate), hook);
  }
  void wait_in_engine(int writer, Condition condition, Runnable& before_sleep) const;
  void wake(int rank) const { communicator->peer(members[rank]).wake(); }

  int spins;
  const Communicator* communicator;
  std::span<const int> members;
};

class ShmBuffer : public Flags<NodePlatform> {
 public:
  static constexpr std::size_t kLineBytes = NodePlatform::kLineBytes;
  static constexpr std::size_t kSlotBytes = std::size_t{64} << 10;
  static constexpr Step kSlots = NodePlatform::kSlots;
  // How many steps a rank may publish before it reads the first of them.
  static constexpr std::size_t kLead = kSlots / 2;

  // Null if the node's ranks cannot have one. Collective; it blocks.
  static std::unique_ptr<ShmBuffer> open(const Communicator& communicator, const Team& node);
  ShmBuffer(const Communicator& communicator, const Team& node, SharedRegion region);
  ~ShmBuffer();

  // The same in all ranks.
  bool is_oversubscribed() const { return is_oversubscribed_; }

  // Each step has as many slots as there are ranks.
  static std::size_t slot_number(int index, Step step) {
    return static_cast<std::size_t>(index) * kSlots + step % kSlots;
  }
  std::byte* slot(std::size_t number) const { return slots_ + number * kSlotStride; }

  // A slot stays in the cache of whoever read it last, which a rank can know only if there are two.
  void note_read(std::size_t slot) { holders_[slot] = size() == 2 ? CacheOwner::this_core : CacheOwner::any_core; }
  // For a slot that is about to be filled for others. Returns whose cache it is in.
  CacheOwner note_write(std::size_t slot) { return std::exchange(holders_[slot], CacheOwner::any_core); }

 private:
  // Not a whole number of pages, so that the starts of the slots do not compete for the same sets of the cache.
  static constexpr std::size_t kSlotStride = kSlotBytes + 5 * kLineBytes;

  // The header, each rank's flags, and then the slots.
  static std::size_t start_of_slots(int ranks);

  SharedRegion region_;
  std::byte* slots_;
  std::vector<CacheOwner> holders_;
  bool is_oversubscribed_;
  int& open_buffers_;
};

}  // namespace tessera::mpi::coll
