// Before a process closes its transports, it must know that nobody needs a frame from it any more. The manager's fence
// tells that of a job whose ranks have all met. These frames tell it of the rest.
#pragma once

#include "mpi/engine/process.hpp"

namespace tessera::mpi {

class Peer;

// A process of another job sends a `release` when it is done with a communicator that it shares with this one.
void expect_release(ProcessName from);
void cancel_release(ProcessName from);
void send_release(ProcessName to);
// Until each has come, or its sender is lost.
void await_releases();

// Trades a `goodbye` with each rank of this job that this one has dealt with.
void part_from_peers();
void on_goodbye(Peer& sender);

}  // namespace tessera::mpi
