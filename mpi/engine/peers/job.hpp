#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "mpi/base/process_name.hpp"

namespace tessera::mpi {

// The job that an engine's process belongs to.
struct Job {
  std::uint64_t id = 0;
  int rank = 0;
  int size = 1;
  int section = 0;        // MPI_APPNUM
  int universe_size = 1;  // MPI_UNIVERSE_SIZE
  bool was_spawned = false;
  int cores = 1;                   // that the job may use on this node
  bool is_oversubscribed = false;  // this node's ranks outnumber its cores
  std::vector<int> node_of_rank;   // ranks with the same number share a node
  std::string node_name;

  ProcessName name_of(int world_rank) const { return process_name(id, world_rank); }
  ProcessName self() const { return name_of(rank); }
  int count_local_ranks() const {
    return static_cast<int>(std::ranges::count(node_of_rank, node_of_rank[static_cast<std::size_t>(rank)]));
  }
};

}  // namespace tessera::mpi
