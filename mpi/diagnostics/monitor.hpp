// Ties the profiler, the checker and the wait reporter to the engine.
#pragma once

#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/session.hpp"

namespace tessera::mpi {

// For each start of MPI, with the level that it asks for.
Monitor& monitor_for(ThreadLevel level);

}  // namespace tessera::mpi
