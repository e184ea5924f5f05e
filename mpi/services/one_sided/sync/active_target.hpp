#pragma once

#include <vector>

#include "mpi/services/one_sided/messages/server.hpp"
#include "mpi/services/one_sided/sync/access_epoch.hpp"
#include "mpi/services/one_sided/sync/pending_accesses.hpp"

namespace tessera::mpi::rma {

// Fences, and post, start, complete and wait. An epoch ends even if its call reports a refused access or a lost rank.
class ActiveTarget {
 public:
  ActiveTarget(const Communicator& communicator, AccessEpoch& epoch, PendingAccesses& pending, Server& server)
      : communicator_(communicator), epoch_(epoch), pending_(pending), server_(server) {}

  void fence(Assertions assertions);
  void start(const Group& targets, Assertions assertions);
  void complete();

  void post(const Group& origins, Assertions assertions);
  void wait();
  bool test();
  bool is_exposed() const { return is_exposed_; }

 private:
  std::vector<int> ranks_of(const Group& group) const;
  void complete_at(int rank);
  bool have_all_completed() const;
  void end_exposure();

  const Communicator& communicator_;
  AccessEpoch& epoch_;
  PendingAccesses& pending_;
  Server& server_;
  std::vector<int> targets_;  // of MPI_Win_start
  std::vector<int> origins_;  // of MPI_Win_post
  // How many of them are known to have completed, so that polling does not ask them all again.
  mutable std::size_t completed_ = 0;
  bool is_exposed_ = false;
};

}  // namespace tessera::mpi::rma
