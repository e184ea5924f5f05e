#include "manager/mpiexec/routes/route.hpp"

#include <utility>

namespace tessera::manager {
namespace {

RouteKind usual_route(const JobContext& context, const ClusterOptions& cluster) {
  if (cluster.needs_managers() || cluster.phrase) return RouteKind::smpd;
  if (context.allocation.scheduler == Scheduler::slurm) return RouteKind::slurm;
  // The other schedulers' clusters let a job's user log in to its nodes, and need not run smpd.
  const bool spans_nodes = merge_hosts(context.allocation.hosts).size() > 1;
  return spans_nodes && !Client(context.loop, context.settings, std::nullopt).has_service() ? RouteKind::ssh
                                                                                            : RouteKind::smpd;
}

}  // namespace

std::unique_ptr<Route> choose_route(const JobContext& context, ClusterOptions cluster) {
  const bool needs_managers = cluster.needs_managers();
  const RouteKind kind =
      context.options.route == RouteKind::automatic ? usual_route(context, cluster) : context.options.route;
  if (kind == RouteKind::smpd || kind == RouteKind::local) {
    return route_through_managers(context, std::move(cluster));
  }
  if (needs_managers)
    throw ConfigError("-port, -user, -logon and -pwdfile need smpd, and cannot go with this -launcher.");
  return kind == RouteKind::ssh ? route_through_ssh(context) : route_through_slurm(context);
}

}  // namespace tessera::manager
