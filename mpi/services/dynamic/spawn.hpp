// Starting another job. The root opens a port and hands its name to the children, who connect to it in MPI_Init.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "mpi/objects/communicator.hpp"

namespace tessera::mpi {

struct SpawnSection {
  SpawnSection(std::string command, std::vector<std::string> argv, int maxprocs, const Info* info);

  std::string program;
  std::vector<std::string> arguments;
  int count;
  // The info keys that mpiexec serves: wdir, and perhaps path, host, hosts, hostfile and env.
  std::vector<Info::Entry> placement;
};

// Only the root calls `describe`. Every member learns in `asked_for` how many processes it named, even on failure.
Ref<Communicator> spawn(Communicator& comm, int root, const std::function<std::vector<SpawnSection>()>& describe,
                        int& asked_for);

// In a spawned job, makes world_model.parent.
void meet_parent();

}  // namespace tessera::mpi
