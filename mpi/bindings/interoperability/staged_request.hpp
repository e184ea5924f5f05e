// A request whose buffers are libmpifort's copies of array sections.
#pragma once

#include <mpi.h>

namespace tessera::mpi::bindings {

// Replaces the handle by that of a request which also calls `step`: before each start of a persistent request, after
// each completion, and once the buffers are no longer needed.
void stage_request(MPI_Request& handle, MPIR_Stage_function* step, void* state);

}  // namespace tessera::mpi::bindings
