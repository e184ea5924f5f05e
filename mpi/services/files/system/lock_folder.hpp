// Mutual exclusion without byte-range locks: whoever has made a certain folder holds the lock. A server decides that
// even if it knows no locks. The name must belong to one job, since a holder that dies leaves the folder behind.
#pragma once

#include <string>

namespace tessera::mpi {
class Communicator;
}

namespace tessera::mpi::files {

class LockFolder {
 public:
  // Waits for its turn. The holder must wait for no other rank.
  // Throws if a rank is lost meanwhile, for it may be the holder.
  LockFolder(std::string path, const Communicator& comm);
  ~LockFolder();
  LockFolder(const LockFolder&) = delete;
  LockFolder& operator=(const LockFolder&) = delete;

 private:
  std::string path_;
};

}  // namespace tessera::mpi::files
