// What a lost process means to the communicators that hold it.
//
// Unless the program has asked to hear of errors, the job ends. Otherwise operations that count on that process fail:
// those with it, receives from any source, and all collectives.
#pragma once

#include "mpi/engine/peers/peer_table.hpp"

namespace tessera::mpi {

Membership& communicator_membership();

}  // namespace tessera::mpi
