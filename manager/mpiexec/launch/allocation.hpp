#pragma once

#include <vector>

#include "manager/mpiexec/cli/options.hpp"

namespace tessera::manager {

// What a batch scheduler has given the job that mpiexec runs in.
struct Allocation {
  Scheduler scheduler = Scheduler::none;
  std::vector<Host> hosts;
};

// From the scheduler's variables, unless the flags rule it out. Throws ConfigError.
Allocation find_allocation(const Options& options, bool needs_managers);

}  // namespace tessera::manager
