#pragma once

#include <string>
#include <vector>

#include "manager/mpiexec/cli/options.hpp"
#include "manager/os/system.hpp"

namespace tessera::manager {

// From the words after mpiexec's own name. Throws ConfigError.
Options parse_command_line(const std::vector<std::string>& words, bool is_on_windows = kOnWindows);

std::string help_text();

}  // namespace tessera::manager
