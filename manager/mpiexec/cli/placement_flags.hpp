#pragma once

#include <span>
#include <string_view>

#include "manager/mpiexec/cli/flags.hpp"

// The flags for mapping, ranking and binding, in the forms of Open MPI, Hydra and Intel MPI.
namespace tessera::manager {

std::span<const Flag> placement_flags();

// For "--mca KEY VALUE". False unless the key is Open MPI's name for one of these flags.
bool apply_placement_key(const FlagUse& use);

}  // namespace tessera::manager
