#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "manager/mpiexec/world.hpp"
#include "protocol/pmi_wire.hpp"

// What mpiexec makes of the ways in which a rank can end, and how it says so.
namespace tessera::manager {

// Why a job, or a spawn, has failed.
struct ExitReason {
  int status = 1;
  std::string text;
};

// "rank 3 on node beta"
std::string describe_rank(const World& world, std::int32_t rank);

// Nothing if the rank has ended well.
std::optional<ExitReason> reason_for_exit(const World& world, std::int32_t rank, const RankEnded& ended);
ExitReason reason_for_abort(const World& world, std::int32_t rank, const pmi::Message& request);
// The rank has ended well without calling MPI_Init, and others wait for it there.
ExitReason reason_for_missing_init(const World& world, std::int32_t rank);
ExitReason reason_for_unknown_request(const World& world, std::int32_t rank, std::string_view line);

// For -exitcodes.
std::string list_exit_codes(const std::deque<World>& worlds);

}  // namespace tessera::manager
