#pragma once

#include <string>
#include <vector>

#include "manager/mpiexec/diagnostics/profiling/profile.hpp"

namespace tessera::manager {

// One HTML page, which loads nothing and has no script. `notices` are what went wrong with the job.
std::string report_page(const Profile& profile, const std::string& program, const std::vector<std::string>& notices);

}  // namespace tessera::manager
