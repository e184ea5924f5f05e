#pragma once

#include <optional>
#include <string>

#include "manager/cluster/job_summary.hpp"
#include "tools/mpictl/commands.hpp"

namespace tessera::mpictl {

// Among the jobs that run or wait, and then in the history.
std::optional<manager::JobSummary> find_job(const Invocation& invocation, const std::string& id);

}  // namespace tessera::mpictl
