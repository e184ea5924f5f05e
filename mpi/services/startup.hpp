#pragma once

#include <string>
#include <vector>

#include "mpi/objects/info.hpp"
#include "mpi/objects/session.hpp"

namespace tessera::mpi {

class Monitor;

// All that MPI_Init does. The command line is empty if the program passed none.
void start_world(const std::vector<std::string>& command_line, ThreadLevel level, Monitor& monitor);

// MPI_Info_create_env.
Ref<Info> describe_environment(const std::vector<std::string>& command_line);

}  // namespace tessera::mpi
