#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "mpi/services/one_sided/attachments.hpp"
#include "mpi/services/one_sided/messages/format.hpp"

namespace tessera::mpi::rma {

// A target's side: a task for each origin carries out its orders, whenever the engine makes progress.
class Server {
 public:
  // `attachments` is null unless the window is dynamic.
  Server(const Communicator& communicator, Control& control, const Attachments* attachments);

  // To be called after each release of the epoch lock.
  void admit_waiting();

  // How many origins have called MPI_Win_complete.
  std::uint64_t completions() const { return completions_; }

 private:
  struct Waiting {
    EpochLock::Ticket ticket;
    Ref<Signal> granted;
  };
  class Batch;

  Task listen();
  Task serve(PeerChannel origin);
  Task acquire(LockType type);
  Task carry_out(PeerChannel origin, ActiveMessage message, Batch& batch);

  const Communicator& communicator_;
  Control& control_;
  const Attachments* attachments_;
  std::uint64_t completions_ = 0;
  std::vector<Waiting> waiting_;
  std::vector<Task> tasks_;
};

}  // namespace tessera::mpi::rma
