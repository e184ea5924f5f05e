#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/log/log.hpp"
#include "manager/mpiexec/routes/route.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

class ManagerRoute final : public Route {
 public:
  ManagerRoute(const JobContext& context, ClusterOptions options)
      : cluster_(context.loop, context.settings, std::move(options)),
        cpus_per_rank_(std::max(1, context.options.binding.cpus_per_rank)),
        hwthreads_are_slots_(context.options.spread.hwthreads_are_slots) {}

  Task<std::vector<Host>> default_hosts() override {
    const std::vector<NodeEntry> listed = co_await cluster_.node_list();
    if (listed.empty()) co_return std::vector<Host>();
    std::vector<std::string> names;
    names.reserve(listed.size());
    for (const NodeEntry& entry : listed) names.push_back(entry.host);
    const std::vector<NodeReport> reports = co_await cluster_.contact(std::move(names), true);
    co_return usable_hosts(listed, reports);
  }

  Task<std::vector<AgentLink>> start_agents(JobSummary job, std::vector<NodeShare> shares) override {
    return cluster_.start_agents(std::move(job), std::move(shares));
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
      const int cpus = hwthreads_are_slots_ ? reports[i].processors : reports[i].cores;
      const int slots = listed[i].slots > 0 ? listed[i].slots : std::clamp(cpus / cpus_per_rank_, 1, kMostRanks);
      hosts.push_back({listed[i].host, slots, std::max(0, reports[i].busy_slots)});
    }
    if (hosts.empty()) throw std::runtime_error("no node in smpd's list can be used:\n" + join(faults, "\n"));
    for (const std::string& fault : faults) log::warning("skipping a node: {}", fault);
    return hosts;
  }

  Cluster cluster_;
  int cpus_per_rank_;
  bool hwthreads_are_slots_;
};

}  // namespace

std::unique_ptr<Route> route_through_managers(const JobContext& context, ClusterOptions cluster) {
  return std::make_unique<ManagerRoute>(context, std::move(cluster));
}

}  // namespace tessera::manager
