#pragma once

#include <span>

namespace tessera::manager {

// All of mpiexec, from the words after its name to its exit status. It writes over a password among them.
int run_mpiexec(std::span<char*> arguments);

}  // namespace tessera::manager
