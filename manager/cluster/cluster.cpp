#include "manager/cluster/cluster.hpp"

#include <stdexcept>
#include <utility>

#include "manager/cluster/tunnel.hpp"
#include "manager/io/pipes.hpp"
#include "manager/os/system.hpp"
#include "protocol/refused_password.hpp"
#include "support/os/cores.hpp"
#include "support/text.hpp"

namespace tessera::manager {

Cluster::Cluster(EventLoop& loop, Settings& settings, ClusterOptions options)
    : loop_(loop), options_(std::move(options)), client_(loop, settings, options_.phrase) {}

Contact& Cluster::contact(const std::string& host) {
  return contacts_.try_emplace(lower_case(host), host).first->second;
}

void Cluster::forget(const std::string& host) { contacts_.erase(lower_case(host)); }

Task<> Cluster::reach(Contact& node, bool skippable, bool may_run_there) {
  co_await client_.locate(node);
  has_remote_node_ = has_remote_node_ || (may_run_there && !node.this_machine);
  if (!node.this_machine || options_.needs_managers() || client_.has_service())
    co_return co_await client_.reach(node, skippable);
  node.facts.cores = usable_cores();
  node.facts.processors = usable_processors();
}

Task<> Cluster::reach_if_remote(Contact& node) {
  co_await client_.locate(node);
  if (!node.this_machine) co_await reach(node, false);
}

Task<std::vector<AgentLink>> Cluster::start_agents(JobSummary job, std::vector<NodeShare> shares) {
  if (shares.size() > 1) allow_handles(contacts_.size() + shares.size() + kSpareHandles);
  std::vector<Task<>> calls;
  calls.reserve(shares.size());
  for (const NodeShare& share : shares) calls.push_back(reach_if_remote(contact(share.host)));
  co_await together(std::exchange(calls, std::vector<Task<>>()));

  // This machine's ranks go through its smpd only in a job that involves others.
  const bool uses_own_manager = options_.needs_managers() || (has_remote_node_ && client_.has_service());
  const auto has_manager = [&](const Contact& node) { return !node.this_machine || uses_own_manager; };
  job = abridged(std::move(job));
  // The password is forgotten, so that no later spawn tries it again.
  const auto end_if_refused = [this](const Contact& node) {
    if (node.error.find(kPasswordRefused) == std::string::npos) return;
    options_.password.reset();
    throw std::runtime_error(node.error);
  };
  // A domain counts each node's attempt against the account, so nodes get the password one by one until one accepts it.
  bool is_password_in_doubt = options_.password.has_value();
  for (const NodeShare& share : shares) {
    Contact& node = contact(share.host);
    if (!has_manager(node)) continue;
    if (!is_password_in_doubt) {
      calls.push_back(start_agent(node, job, share.ranks));
      continue;
    }
    co_await start_agent(node, job, share.ranks);
    end_if_refused(node);
    // This machine may have taken the caller's own logon instead.
    is_password_in_doubt = !node.error.empty() || node.this_machine;
  }
  co_await together(std::move(calls));
  for (const NodeShare& share : shares) end_if_refused(contact(share.host));

  for (const NodeShare& share : shares) {
    const Contact& node = contact(share.host);
    if (node.channel && !node.this_machine) own_addresses_.insert(node.connected.caller_address);
  }
  std::vector<AgentLink> links;
  links.reserve(shares.size());
  for (const NodeShare& share : shares) {
    if (has_manager(contact(share.host))) {
      links.push_back(link_to(std::move(contacts_.extract(lower_case(share.host)).mapped())));
    } else {
      links.push_back({.addresses = join({own_addresses_.begin(), own_addresses_.end()}, ",")});
    }
  }
  co_return links;
}

Task<> Cluster::start_agent(Contact& node, const JobSummary& job, int ranks) {
  co_await client_.reach(node);
  service::Start start{job, ranks, options_.user, options_.password.has_value(), options_.password.value_or("")};
  if (node.this_machine && options_.is_saved_account) start = {job, ranks};
  start.is_probe = options_.is_probe;
  co_await client_.ask(node, service::framed(start), service::kDone, "when asked to log the user on");
}

AgentLink Cluster::link_to(Contact node) {
  AgentLink agent{.error = node.error,
                  .fault = node.fault,
                  .addresses = node.this_machine ? join({own_addresses_.begin(), own_addresses_.end()}, ",")
                                                 : node.connected.node_address,
                  .windows = node.this_machine ? kOnWindows : node.facts.windows,
                  .manager_id = node.facts.id,
                  .max_seconds = node.facts.caps.seconds};
  if (node.channel) agent.link = std::make_unique<Link>(loop_, std::make_unique<Tunnel>(std::move(node)));
  return agent;
}

}  // namespace tessera::manager
