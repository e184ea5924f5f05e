// What a process without a manager needs of the system in order to spawn.
#pragma once

#include <string>
#include <vector>

#include "support/os/environment.hpp"

namespace tessera::mpi {

// Runs one of the installation's programs, such as "mpiexec", to its end, with this process's console and exactly
// these variables. The program is ended if this process ends first. Gives its exit status, or 128 plus the signal;
// throws std::system_error if it cannot be started.
int run_installed_program(const std::string& name, const std::vector<std::string>& arguments,
                          const std::vector<Variable>& variables);

// Removes a variable from this process's environment.
void keep_from_children(const char* variable);

}  // namespace tessera::mpi
