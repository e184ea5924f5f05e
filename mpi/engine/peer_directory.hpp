// The engine's own side of the records behind peer_named.
#pragma once

#include <vector>

#include "mpi/engine/credit.hpp"
#include "mpi/engine/process.hpp"

namespace tessera::mpi {

// At each start of the engine. The records of an earlier run are set aside, with their links that no longer exist.
void reset_peers(const CreditPool& credit);

std::vector<Peer*> known_peers();

}  // namespace tessera::mpi
