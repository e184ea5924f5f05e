#include <cstdio>

#include "mpi/engine/job/program_output.hpp"

namespace tessera::mpi {

// The library has unbuffered stdout as it loaded.
void start_flushing_output() {}

void flush_program_output() { std::fflush(nullptr); }

}  // namespace tessera::mpi
