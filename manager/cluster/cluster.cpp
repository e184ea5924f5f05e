#include "manager/cluster/cluster.hpp"

#include <algorithm>

#include "manager/cluster/tunnel.hpp"
#include "manager/io/pipes.hpp"
#include "manager/os/system.hpp"
#include "support/os/cores.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kMaxListedProgram = 1024;

bool runs_windows(const Contact& node) { return node.this_machine ? kOnWindows : node.facts.windows; }

}  // namespace

Cluster::Cluster(EventLoop& loop, Settings& settings, ClusterOptions options)
    : loop_(loop), options_(std::move(options)), client_(loop, settings, options_.phrase) {}

Task<std::vector<NodeReport>> Cluster::contact(std::vector<std::string> hosts, bool skippable) {
  std::vector<Contact> nodes = take_nodes(hosts);
  co_await reach_all(nodes, skippable);
  std::vector<NodeReport> reports;
  for (Contact& node : nodes) {
    if (node.error.empty() && !node.channel) {
      node.facts.cores = usable_cores();
      node.facts.processors = usable_processors();
    }
    reports.push_back(
        {node.error, std::max(node.facts.cores, 1), node.facts.busy_slots, runs_windows(node), node.facts.processors});
    const std::string host = node.host;
    contacted_.emplace(host, std::move(node));
  }
  co_return reports;
}

Task<std::vector<AgentLink>> Cluster::start_agents(JobSummary job, std::vector<NodeShare> shares) {
  std::vector<std::string> hosts;
  hosts.reserve(shares.size());
  for (const NodeShare& share : shares) hosts.push_back(share.host);
  std::vector<Contact> nodes = take_nodes(hosts);
  contacted_.clear();
  co_await reach_all(nodes, false);

  job.program.resize(std::min(job.program.size(), kMaxListedProgram));
  std::vector<Task<>> starts;
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (nodes[index].channel) starts.push_back(start_agent(nodes[index], job, shares[index].ranks));
  }
  co_await together(std::move(starts));
  co_return links_to(std::move(nodes));
}

std::vector<Contact> Cluster::take_nodes(const std::vector<std::string>& hosts) {
  std::vector<Contact> nodes;
  for (const std::string& host : hosts) {
    auto known = contacted_.extract(host);
    nodes.push_back(known ? std::move(known.mapped()) : Contact(host));
  }
  return nodes;
}

// This machine's ranks go through its smpd only in a job that involves others, whose slots the service then counts.
Task<> Cluster::reach_all(std::vector<Contact>& nodes, bool skippable) {
  if (nodes.size() > 1) allow_handles(nodes.size() + kSpareHandles);
  std::vector<Task<>> calls;
  calls.reserve(nodes.size());
  for (Contact& node : nodes) calls.push_back(reach_if_remote(node, skippable));
  co_await together(std::exchange(calls, std::vector<Task<>>()));

  if (!options_.needs_managers() && !(has_remote_node_ && client_.has_service())) co_return;
  for (Contact& node : nodes) calls.push_back(client_.reach(node, skippable));
  co_await together(std::move(calls));
}

Task<> Cluster::reach_if_remote(Contact& node, bool skippable) {
  co_await client_.locate(node);
  if (node.this_machine) co_return;
  has_remote_node_ = true;
  co_await client_.reach(node, skippable);
}

Task<> Cluster::start_agent(Contact& node, const JobSummary& job, int ranks) {
  if (ranks == NodeShare::kWholeNode) ranks = std::max(node.facts.cores, 1);
  service::Start start{job, ranks, options_.user, options_.password.has_value(), options_.password.value_or("")};
  if (node.this_machine && options_.is_saved_account) start = {job, ranks};
  co_await client_.ask(node, service::framed(start), service::kDone, "when asked to log the user on");
}

std::vector<AgentLink> Cluster::links_to(std::vector<Contact> nodes) {
  for (const Contact& node : nodes) {
    if (node.channel && !node.this_machine) own_addresses_.insert(node.connected.caller_address);
  }
  const std::string own = join({own_addresses_.begin(), own_addresses_.end()}, ",");
  agents_ += nodes.size();
  std::vector<AgentLink> links;
  for (Contact& node : nodes) {
    AgentLink& link = links.emplace_back();
    link.error = node.error;
    link.windows = runs_windows(node);
    if (agents_ > 1) link.addresses = node.this_machine ? own : node.connected.node_address;
    if (node.channel) link.link = std::make_unique<Link>(loop_, std::make_unique<Tunnel>(std::move(node)));
  }
  return links;
}

}  // namespace tessera::manager
