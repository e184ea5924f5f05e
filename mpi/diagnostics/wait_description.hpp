// Puts the engine's state into the program's terms: calls, communicators, ranks and tags.
#pragma once

#include "mpi/engine/progress/wait.hpp"
#include "protocol/wait_report.hpp"

namespace tessera::mpi {

// The MPI call that this thread is in, and where it was made. The call is empty in a thread of the library's own.
waits::Thread describe_own_call();

// These add to the report, along with the communicators that they mention.
void describe_wait(const Wait& wait, waits::Thread call, waits::Report& report);
void describe_held_messages(waits::Report& report);

}  // namespace tessera::mpi
