#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "manager/cluster/cluster.hpp"
#include "manager/mpiexec/launch/placement.hpp"
#include "manager/mpiexec/launch/sections.hpp"

namespace tessera::manager {

// The hosts of the sections that name none themselves.
struct JobHosts {
  Placer placer;            // a spawned world goes on where the last one stopped
  bool gives_size = false;  // a job of one section, without -n, takes all their slots
};

// Which host runs each rank of a world.
struct Layout {
  struct Rank {
    std::string host;
    std::int32_t section = 0;
  };

  std::vector<Rank> ranks;
  std::vector<NodeShare> shares;  // each host that needs an agent, once
};

// `job_hosts` may be null if every section has its own. All slots must have been counted. Throws ConfigError.
Layout lay_out(const std::vector<Section>& sections, JobHosts* job_hosts, const Options& options);

// A line for each host, such as "alpha: ranks 0-3".
std::string describe_layout(const Layout& layout);

}  // namespace tessera::manager
