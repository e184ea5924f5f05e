#pragma once

#include "manager/cluster/cluster.hpp"
#include "manager/mpiexec/cli/options.hpp"

namespace tessera::manager {

// Who the job runs as, and with what secrets. It may ask at the terminal. Throws ConfigError.
ClusterOptions gather_credentials(const Options& options);

// Does what -register, -remove, -validate or -whoami asks, and gives the line to print.
std::string perform_account_task(const Options& options);

}  // namespace tessera::manager
