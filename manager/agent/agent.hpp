#pragma once

#include <string>
#include <vector>

namespace tessera::manager {

// The whole life of a job's agent on this node, as agent_contract.hpp describes it. Returns the exit status.
int run_agent(const std::vector<std::string>& arguments);

}  // namespace tessera::manager
