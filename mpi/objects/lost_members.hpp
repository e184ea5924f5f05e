// What a lost process means to the communicators that hold it.
//
// Unless the program has asked to hear of errors, the job ends. Otherwise operations that count on that process fail:
// those with it, receives from any source, and all collectives.
#pragma once

#include "mpi/engine/peers/peer_table.hpp"

namespace tessera::mpi {

class Communicator;

Membership& communicator_membership();

bool has_lost_member(const Communicator& comm);

// Tells the members of other jobs that this process is done with it. After a loss it stops waiting to hear the same
// from them: the call that made the communicator, or that disconnects it, may have ended differently for them.
void release_connection(Communicator& comm);

}  // namespace tessera::mpi
