// What a rank's program prints must show soon, and must outlast the rank's sudden end.
#pragma once

namespace tessera::mpi {

// Once, when the rank has found its manager.
void start_flushing_output();

// Of all streams, before an exit that runs no handlers.
void flush_program_output();

}  // namespace tessera::mpi
