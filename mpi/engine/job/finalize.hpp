// Before a process closes its transports, it must know that nobody needs a frame from it any more. The manager's fence
// tells that of a job whose ranks have all met. Notices tell it of the rest.
#pragma once

#include "mpi/base/process_name.hpp"
#include "mpi/engine/job/pmi_client.hpp"

namespace tessera::mpi {

// A process of another job sends a `release` when it is done with a communicator that it shares with this one.
void expect_release(ProcessName from);
void cancel_release(ProcessName from);
void send_release(ProcessName to);

// Collective over the job; `round` counts these calls. Returns false if some rank has a session open, and so still
// needs its engine. Otherwise all traffic is over.
bool finalize_with_job(PmiClient* manager, int round, bool has_open_session);
// For a job whose ranks have not all met: trades a `goodbye` with each that this one has dealt with.
void finalize_with_peers();

}  // namespace tessera::mpi
