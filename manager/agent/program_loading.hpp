#pragma once

#include <string>

#include "manager/os/environment.hpp"

namespace tessera::manager {

// Sets the variables that make a rank, and whatever it starts, load this installation's MPI libraries in place of
// others. With `keeps_mpi` it only takes out those of an outer job.
void choose_mpi_library(Environment& environment, bool keeps_mpi);

// Throws a ProgramError if this program would not get one of those libraries, as far as its file tells.
void check_mpi_library(const std::string& program, const Environment& environment);

}  // namespace tessera::manager
