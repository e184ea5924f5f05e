#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/log/log.hpp"
#include "manager/mpiexec/route.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

class ManagerRoute final : public Route {
 public:
  ManagerRoute(const RouteContext& context, ClusterOptions options)
      : cluster_(context.loop, context.settings, std::move(options)),
        cores_per_rank_(std::max(1, context.options.binding.cores_per_rank)) {}

  void default_hosts(std::function<void(std::vector<Host>)> done) override {
    cluster_.node_list([this, done = std::move(done)](const std::vector<NodeEntry>& listed) {
      if (listed.empty()) return done({});
      std::vector<std::string> names;
      names.reserve(listed.size());
      for (const NodeEntry& entry : listed) names.push_back(entry.host);
      cluster_.contact(names, true, [this, listed, done](const std::vector<NodeReport>& reports) {
        done(usable_hosts(listed, reports));
      });
    });
  }

  void start_agents(JobSummary job, std::vector<NodeShare> shares,
                    std::function<void(std::vector<AgentLink>)> done) override {
    cluster_.start_agents(std::move(job), std::move(shares), std::move(done));
  }

 private:
  std::vector<Host> usable_hosts(const std::vector<NodeEntry>& listed, const std::vector<NodeReport>& reports) const {
    std::vector<Host> hosts;
    std::vector<std::string> faults;
    for (std::size_t i = 0; i < listed.size(); ++i) {
      if (!reports[i].error.empty()) {
        faults.push_back(reports[i].error);
        continue;
      }
      const int slots =
          listed[i].slots > 0 ? listed[i].slots : std::clamp(reports[i].cores / cores_per_rank_, 1, kMostRanks);
      hosts.push_back({listed[i].host, slots, std::max(0, reports[i].busy_slots)});
    }
    if (hosts.empty()) throw std::runtime_error("no node in smpd's list can be used:\n" + join(faults, "\n"));
    for (const std::string& fault : faults) log::warning("skipping a node: {}", fault);
    return hosts;
  }

  Cluster cluster_;
  int cores_per_rank_;
};

}  // namespace

std::unique_ptr<Route> route_through_managers(const RouteContext& context, ClusterOptions cluster) {
  return std::make_unique<ManagerRoute>(context, std::move(cluster));
}

}  // namespace tessera::manager
