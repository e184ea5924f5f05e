#pragma once

#include <string>
#include <vector>

#include "core/config/settings.hpp"

namespace tessera {

// Throws ConfigError if smpd.accounts or smpd.allow_users is malformed. Only a manager depends on them.
void check_account_names(const Settings& settings);

// Mistakes that do not keep a job from running, such as a line that has no effect. Each names its file and line.
std::vector<std::string> doubts_about(const Settings& settings);

}  // namespace tessera
