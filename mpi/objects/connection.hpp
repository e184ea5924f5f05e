// What a communicator owes to its members of other jobs, which the standard calls connected.
//
// MPI_Finalize must wait until they are all done with it, by freeing it or by finalizing. Each member then tells one
// member of each other job, and that job's own fence passes that on.
#pragma once

#include <vector>

#include "mpi/objects/group.hpp"

namespace tessera::mpi {

class Connection {
 public:
  // For an intracommunicator the two are the same. From now on, losing one of the remote group is a failure.
  Connection(const Group& local, const Group& remote);
  ~Connection() { release(); }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  // Once it is sure that all members have the communicator.
  void establish();
  // This process is done with it.
  void release();
  // All members know that all are done with it.
  void dissolve();

 private:
  std::vector<ProcessName> retained_;
  std::vector<ProcessName> members_;  // until it is established; empty if all are of this job
  std::vector<ProcessName> to_tell_;
  std::vector<ProcessName> to_hear_;
};

}  // namespace tessera::mpi
