#pragma once

#include <cstddef>
#include <optional>

#include "mpi/engine/shared_memory.hpp"
#include "mpi/services/collectives/team.hpp"

namespace tessera::mpi::coll {

// Memory that all ranks of one node map. If any of them cannot or is not willing, none gets it. Collective; it blocks.
std::optional<SharedRegion> share_memory(const Team& node, std::size_t bytes, bool is_willing = true);

}  // namespace tessera::mpi::coll
