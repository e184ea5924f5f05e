#pragma once

#include <cstdint>
#include <map>

#include "mpi/services/one_sided/access.hpp"
#include "mpi/services/one_sided/locks/update_guard.hpp"

namespace tessera::mpi::rma {

// The memory that this process has attached to a dynamic window.
class Attachments {
 public:
  Attachments(const Communicator& communicator, Control& control) : communicator_(communicator), control_(control) {}

  void attach(Run memory);
  void detach(std::int64_t address);

  // Whether every byte of the place is attached; its gaps need not be.
  bool cover(const Place& place) const;

 private:
  bool cover(Run run) const;

  const Communicator& communicator_;
  Control& control_;
  std::int64_t total_bytes_ = 0;
  std::map<std::int64_t, std::int64_t> sizes_;
};

// Whether another rank's control shows the run as attached. If not, it still may be.
bool is_listed(Control& control, const Communicator& communicator, Run run);

[[noreturn, gnu::cold]] void reject_range(int target, Run span);

}  // namespace tessera::mpi::rma
