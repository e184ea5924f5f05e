#pragma once

#include <vector>

#include "manager/cluster/job_summary.hpp"

namespace tessera::mpictl {

void print_jobs(const std::vector<manager::JobSummary>& jobs);
void print_history(const std::vector<manager::JobSummary>& jobs);

}  // namespace tessera::mpictl
