// Fetching the data of an offer that has found its receive already posted, in whichever way has been faster.
//
// Frames come only while their sender polls. So they are asked for only if it has promised to wait, either in the offer
// or in an `awaiting` that follows soon, as it does when MPI_Waitall follows MPI_Isend.
#pragma once

#include "mpi/engine/frames.hpp"

namespace tessera::mpi {

class Peer;
class Receive;

void fetch_offered(Receive& receive, Peer& sender, const HeadFrame& offer);
void on_awaiting(Peer& sender);

}  // namespace tessera::mpi
