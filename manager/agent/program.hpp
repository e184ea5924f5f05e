#pragma once

#include <optional>
#include <string>
#include <vector>

#include "manager/os/environment.hpp"
#include "manager/protocol/job_messages.hpp"

namespace tessera::manager {

class Stage;

// A section's command as it applies to this node.
struct Program {
  std::string file;
  std::vector<std::string> arguments;  // from argv[0]
  std::string folder;
  Environment environment;
  std::optional<Problem> problem;
};

Program resolve_program(const Command& command, const Prepare& world, const Stage& stage);

// What `command` gives its ranks on a node whose agent has the variables `own`.
Environment rank_environment(const Command& command, const Prepare& world, const std::vector<Variable>& own);

}  // namespace tessera::manager
