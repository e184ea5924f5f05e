#pragma once

#include <vector>

#include "manager/cluster/client.hpp"
#include "tools/mpictl/check/findings.hpp"

namespace tessera::mpictl {

// Reports the names that lead to another machine than was meant, and leaves one name for each machine. All of the
// nodes have answered.
void check_node_names(std::vector<manager::Contact>& nodes, Findings& findings);

}  // namespace tessera::mpictl
