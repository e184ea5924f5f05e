#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "manager/cluster/cluster.hpp"
#include "manager/io/keeper.hpp"
#include "manager/mpiexec/options.hpp"
#include "manager/mpiexec/placement.hpp"

namespace tessera::manager {

// A way of getting an agent started on a host. One call at a time; its callback may come at once.
class Route {
 public:
  virtual ~Route() = default;

  // Where ranks go when the user names no host. None means this machine.
  virtual void default_hosts(std::function<void(std::vector<Host>)> done) = 0;
  // Whether a job of unstated size takes all of their slots.
  virtual bool is_allocation() const { return false; }

  virtual void start_agents(JobSummary job, std::vector<NodeShare> shares,
                            std::function<void(std::vector<AgentLink>)> done) = 0;
  // For the ranks on that host.
  virtual std::vector<Variable> node_variables(const std::string& /*host*/) const { return {}; }
  // Whether an agent at the far end of a cut link would never find out.
  virtual bool needs_heartbeats() const { return false; }

  // The links have been closed. Calls back when whatever carried them has ended too.
  virtual void wind_down(std::function<void()> done) { done(); }
};

struct RouteContext {
  EventLoop& loop;
  Settings& settings;
  Keeper& keeper;
  const Options& options;
};

// What the flags and the surroundings call for. Throws ConfigError.
std::unique_ptr<Route> choose_route(const RouteContext& context, ClusterOptions cluster);

std::unique_ptr<Route> route_through_managers(const RouteContext& context, ClusterOptions cluster);
std::unique_ptr<Route> route_through_ssh(const RouteContext& context);
std::unique_ptr<Route> route_through_slurm(const RouteContext& context);

}  // namespace tessera::manager
