#pragma once

#include <string>
#include <vector>

namespace tessera::manager {

// The whole life of a job's agent on this node, as contract.hpp describes it. Both return the exit status.
int run_agent(const std::vector<std::string>& arguments);
// What the same program does when it is given kHeartbeatsArgument.
int run_heartbeat_relay();

}  // namespace tessera::manager
