// What users ask of a communicator, or change in it, without communicating.
#pragma once

#include "mpi/objects/communicator.hpp"
#include "mpi/objects/communicators/group_algebra.hpp"

namespace tessera::mpi {

// Both give their argument, or throw.
Communicator& require_intra(Communicator& comm);
Communicator& require_inter(Communicator& comm);

Likeness compare(const Communicator& first, const Communicator& second);

// MPI_Comm_free, but for the handle.
void free_communicator(Communicator& comm);

// Keeps the hints that the standard defines, and ignores the rest.
void adopt_hints(Communicator& comm, const Info* hints);
Ref<Info> hints_in_use(const Communicator& comm);

}  // namespace tessera::mpi
