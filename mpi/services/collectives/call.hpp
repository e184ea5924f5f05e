#pragma once

#include "mpi/base/object.hpp"
#include "mpi/objects/communicator.hpp"

namespace tessera::mpi {

// One collective call on a communicator. Making it takes the next sequence number, so all ranks must make theirs in the
// same order. A task with several collective steps makes one before it first suspends, and uses it for each in turn.
class CollectiveCall {
 public:
  CollectiveCall(const Communicator& communicator);

  // One that may be used again and again, in any order with the others.
  static CollectiveCall persistent(const Communicator& communicator);

  // For a task that every rank waits for at once. Its steps within a node may then use shared memory.
  static CollectiveCall blocking(const Communicator& communicator) {
    CollectiveCall call(communicator);
    call.is_blocking_ = true;
    return call;
  }

  // On an intercommunicator, the same call within the local group.
  CollectiveCall local() const { return {*communicator_, tag_, false}; }

  const Communicator& communicator() const { return *communicator_; }
  int tag() const { return tag_; }
  bool is_inter() const { return is_inter_; }
  bool is_blocking() const { return is_blocking_; }

 private:
  CollectiveCall(const Communicator& communicator, int tag, bool is_inter)
      : communicator_(communicator), tag_(tag), is_inter_(is_inter) {}

  Ref<const Communicator> communicator_;
  int tag_;
  bool is_inter_;
  bool is_blocking_ = false;
};

}  // namespace tessera::mpi
