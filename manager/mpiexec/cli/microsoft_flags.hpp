#pragma once

#include <span>
#include <string>

#include "manager/mpiexec/cli/flags.hpp"

// The flags of Microsoft MPI's mpiexec, and of MPICH2's for Windows, that have no form of ours.
namespace tessera::manager {

std::span<const Flag> microsoft_flags();

// The value of -affinity_layout, or of MPIEXEC_AFFINITY.
void set_affinity_layout(const FlagUse& use);

// Once all flags are known: gives a command line that is plainly Microsoft's that mpiexec's defaults, and warns of one
// that the two would run differently.
void settle_microsoft_defaults(Options& options);

}  // namespace tessera::manager
