#include "manager/mpiexec/routes/route.hpp"

#include <utility>

namespace tessera::manager {
namespace {

class LocalRoute final : public Route {
 public:
  Task<std::vector<Host>> default_hosts() override { co_return std::vector<Host>(); }

  Task<std::vector<AgentLink>> start_agents(JobSummary /*job*/, std::vector<NodeShare> shares) override {
    co_return std::vector<AgentLink>(shares.size());
  }
};

}  // namespace

std::unique_ptr<Route> choose_route(const JobContext& context, ClusterOptions cluster) {
  const bool needs_managers = cluster.always_use_manager || cluster.names_account_here();
  RouteKind kind = context.options.route;
  if (kind == RouteKind::automatic) {
    const bool in_allocation = environment_variable("SLURM_JOB_ID") && environment_variable("SLURM_JOB_NODELIST");
    kind = in_allocation && !needs_managers && !cluster.phrase ? RouteKind::slurm : RouteKind::smpd;
  }
  if (kind == RouteKind::smpd || (kind == RouteKind::local && needs_managers)) {
    return route_through_managers(context, std::move(cluster));
  }
  if (needs_managers)
    throw ConfigError("-port, -user, -logon and -pwdfile need smpd, and cannot go with this -launcher.");
  if (kind == RouteKind::ssh) return route_through_ssh(context);
  if (kind == RouteKind::slurm) return route_through_slurm(context);
  return std::make_unique<LocalRoute>();
}

}  // namespace tessera::manager
