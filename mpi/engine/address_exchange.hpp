// How the ranks of a job learn each other's cards.
//
// Each puts its card and enters the manager's fence, but waits for the fence's end only when it needs the whole job.
// That keeps opening a session local. Our own manager also passes single cards on, so that some ranks can meet before
// the others have started MPI at all.
#pragma once

#include <string>

#include "mpi/engine/process.hpp"

namespace tessera::mpi {

// At each start of the engine.
void publish_contact_card(const std::string& card, bool is_restart);
// For a start that does not wait for the whole job.
void announce_contact_card();

// Both return when those ranks have started their engines. Messages move meanwhile.
void await_job();
void await_process(ProcessName name);

// Whether await_job has returned. If it does in one rank, it does in all, and so they can end with a fence.
bool has_met_job();

}  // namespace tessera::mpi
