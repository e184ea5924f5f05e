#pragma once

#include <vector>

#include "core/config/settings.hpp"

namespace tessera {

// The assignments that --mca flags make. Job scripts are full of Open MPI's keys: those for which we have the same
// thing become ours, and the others are dropped with one warning.
std::vector<Assignment> assignments_from_flags(const std::vector<Override>& overrides);

}  // namespace tessera
