#pragma once

#include "manager/cluster/job_summary.hpp"
#include "support/json.hpp"

// A job as mpictl prints it, and as the history stores it.
namespace tessera::manager {

json::object json_of(const JobSummary& job);

}  // namespace tessera::manager
