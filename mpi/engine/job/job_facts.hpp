// Finding out what job this process is in.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "mpi/engine/peers/job.hpp"

namespace tessera::mpi {

class PmiClient;

// Each run of the engine has another id, so that other jobs do not take its processes for ones that have closed.
Job managed_job(PmiClient& manager, int earlier_runs);
Job lone_job();

bool is_managed_by_tessera();

// Reads PMI_process_mapping, "(vector,(FIRST_NODE,NODES,RANKS_EACH),...)", whose blocks repeat until all are placed.
std::optional<std::vector<int>> parse_process_mapping(std::string_view text, int size);

}  // namespace tessera::mpi
