#pragma once

#include <tessera/windows.hpp>

#include <vector>

#include "support/os/cores.hpp"

namespace tessera {

// The processors of each core, socket, NUMA node or data cache of that level.
std::vector<Processors> processors_of_each(LOGICAL_PROCESSOR_RELATIONSHIP kind, int cache_level = 0);

}  // namespace tessera
