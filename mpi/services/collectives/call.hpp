#pragma once

#include "mpi/base/object.hpp"
#include "mpi/objects/communicator.hpp"

namespace tessera::mpi {

// A place in the order of a communicator's collective calls, which all its ranks take in the same order.
// A task with several collective steps takes one turn before it first suspends, and uses it for one step after another.
class CollectiveCall {
 public:
  CollectiveCall(const Communicator& communicator);

  // One that may be used again and again, in any order with the others.
  static CollectiveCall persistent(const Communicator& communicator);

  // For a task that every rank waits for at once. Its steps within a node may then use the node's board.
  static CollectiveCall blocking(const Communicator& communicator) {
    CollectiveCall call(communicator);
    call.is_blocking_ = true;
    return call;
  }

  // On an intercommunicator, a turn for an operation within the local group.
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
