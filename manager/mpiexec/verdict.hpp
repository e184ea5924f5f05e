#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "manager/mpiexec/world.hpp"
#include "protocol/pmi_wire.hpp"

// What mpiexec makes of the ways in which a rank can end, and how it says so.
namespace tessera::manager {

// "rank 3 on node beta"
std::string describe_rank(const World& world, std::int32_t rank);

// Nothing if the rank has ended well.
std::optional<Failure> judge_ending(const World& world, std::int32_t rank, const RankEnded& ended);
Failure judge_abort(const World& world, std::int32_t rank, const pmi::Message& request);
// The rank has ended well without calling MPI_Init, and others wait for it there.
Failure judge_absence(const World& world, std::int32_t rank);

// For -exitcodes.
std::string list_exit_codes(const std::deque<World>& worlds);

}  // namespace tessera::manager
