#pragma once

#include <optional>
#include <string>

#include "manager/io/supervisor.hpp"
#include "manager/io/task.hpp"

namespace tessera::manager {

// Asks scontrol where Slurm's munged listens: an empty path for the usual place, and nothing if Slurm does without
// MUNGE or if this machine lacks scontrol. Throws std::runtime_error.
Task<std::optional<std::string>> find_munge_socket(EventLoop& loop, ProcessSupervisor& supervisor);

}  // namespace tessera::manager
