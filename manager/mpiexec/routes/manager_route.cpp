#include <utility>

#include "manager/mpiexec/routes/route.hpp"
#include "manager/os/power.hpp"

namespace tessera::manager {
namespace {

class ManagerRoute final : public Route {
 public:
  ManagerRoute(const JobContext& context, ClusterOptions options)
      : cluster_(context.loop, context.settings, std::move(options)) {}

  Cluster* cluster() override { return &cluster_; }

  Task<std::vector<AgentLink>> start_agents(JobSummary job, std::vector<NodeShare> shares) override {
    return cluster_.start_agents(std::move(job), std::move(shares));
  }

 private:
  Handle awake_ = keep_machine_awake();  // the job needs this machine even if no rank runs here
  Cluster cluster_;
};

}  // namespace

std::unique_ptr<Route> route_through_managers(const JobContext& context, ClusterOptions cluster) {
  cluster.is_probe = context.options.is_probe;
  return std::make_unique<ManagerRoute>(context, std::move(cluster));
}

}  // namespace tessera::manager
