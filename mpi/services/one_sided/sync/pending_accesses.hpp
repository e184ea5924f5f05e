#pragma once

#include <atomic>
#include <memory>
#include <utility>
#include <vector>

#include "mpi/services/one_sided/memory_map.hpp"
#include "mpi/services/one_sided/messages/target_queue.hpp"

namespace tessera::mpi::rma {

// The accesses that this process has begun and not completed: those in a target's queue, and unfenced stores.
class PendingAccesses {
 public:
  PendingAccesses(const Communicator& communicator, const MemoryMap& map)
      : communicator_(communicator), map_(map), targets_(communicator.size()) {}

  // After a put or an accumulate. The update lock is no substitute for a fence: a later load may pass its release.
  void note_store() { has_unfenced_stores_ = true; }

  // It is made on first use. Whoever adds to it must get it from here each time.
  TargetQueue& queue(int rank);
  bool has_queue(int rank) const { return targets_[rank].queue != nullptr; }
  bool has_messages_for(int rank) const { return has_queue(rank) && !targets_[rank].queue->is_idle(); }

  // Both complete all that they can before they throw.
  void flush(int rank, Completion completion) {
    fence(completion);
    if (has_queue(rank)) flush_queue(rank, completion);
  }
  void flush_all(Completion completion);

 private:
  struct Target {
    std::unique_ptr<TargetQueue> queue;
    bool is_listed = false;
  };

  void flush_queue(int rank, Completion completion);

  // A get's loads come before whatever follows. So do the stores of the others, once they must be complete remotely.
  void fence(Completion completion) {
    if (completion == Completion::remote && std::exchange(has_unfenced_stores_, false)) {
      std::atomic_thread_fence(std::memory_order_seq_cst);
    } else {
      std::atomic_thread_fence(std::memory_order_acquire);
    }
  }

  const Communicator& communicator_;
  const MemoryMap& map_;
  std::vector<Target> targets_;
  std::vector<int> busy_;  // the ranks whose queues may not be idle
  bool has_unfenced_stores_ = false;
};

}  // namespace tessera::mpi::rma
