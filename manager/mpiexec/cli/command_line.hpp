#pragma once

#include <string>
#include <vector>

#include "manager/mpiexec/cli/options.hpp"

namespace tessera::manager {

// From the words after mpiexec's own name. Throws ConfigError.
Options parse_command_line(const std::vector<std::string>& words);

std::string help_text();

}  // namespace tessera::manager
