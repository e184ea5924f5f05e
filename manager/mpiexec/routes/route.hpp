#pragma once

#include <memory>
#include <string>
#include <vector>

#include "manager/cluster/cluster.hpp"
#include "manager/io/task.hpp"
#include "manager/mpiexec/context.hpp"
#include "manager/mpiexec/launch/placement.hpp"

namespace tessera::manager {

// A way of getting an agent started on a host. One call at a time.
class Route {
 public:
  virtual ~Route() = default;

  // Where ranks go when neither the user nor a scheduler names hosts. None means this machine.
  virtual std::vector<Host> default_hosts() { return {}; }
  // Null unless it goes through managers, which count slots and have a node list.
  virtual Cluster* cluster() { return nullptr; }

  virtual Task<std::vector<AgentLink>> start_agents(JobSummary job, std::vector<NodeShare> shares) = 0;
  // For the ranks on that host.
  virtual std::vector<Variable> node_variables(const std::string& /*host*/) const { return {}; }
  // Whether an agent at the far end of a cut link would never find out.
  virtual bool needs_heartbeats() const { return false; }

  // The links have been closed. Waits for whatever carried them to end too.
  virtual Task<> wind_down() { co_return; }
};

// What the flags and the surroundings call for. Throws ConfigError.
std::unique_ptr<Route> choose_route(const JobContext& context, ClusterOptions cluster);

std::unique_ptr<Route> route_through_managers(const JobContext& context, ClusterOptions cluster);
std::unique_ptr<Route> route_through_ssh(const JobContext& context);
std::unique_ptr<Route> route_through_slurm(const JobContext& context);

}  // namespace tessera::manager
