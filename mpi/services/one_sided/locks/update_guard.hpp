#pragma once

#include "mpi/objects/communicator.hpp"
#include "mpi/services/one_sided/locks/control.hpp"

namespace tessera::mpi::rma {

// Holds a control's spin lock. Nothing may wait while it stands.
class UpdateGuard {
 public:
  // Throws if the holder is lost.
  UpdateGuard(Control& control, const Communicator& communicator) : updater_(control.updater) {
    int none = 0;
    if (!updater_.compare_exchange_strong(none, communicator.rank() + 1)) [[unlikely]]
      contend(updater_, communicator);
  }
  ~UpdateGuard() { updater_.store(0, std::memory_order_release); }
  UpdateGuard(const UpdateGuard&) = delete;
  UpdateGuard& operator=(const UpdateGuard&) = delete;

 private:
  static void contend(std::atomic<int>& updater, const Communicator& communicator);

  std::atomic<int>& updater_;
};

}  // namespace tessera::mpi::rma
