#include "manager/mpiexec/launch/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/log/log.hpp"
#include "manager/mpiexec/launch/hosts.hpp"
#include "manager/mpiexec/launch/plan.hpp"
#include "support/os/cores.hpp"
#include "support/os/host_name.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// Looking for a program may have to wait for a network folder to be mounted.
constexpr double kAnswerSeconds = 60;

void choose_input_ranks(World& world, const ConsoleOptions& console) {
  for (World::Rank& rank : world.ranks) rank.takes_input = console.all_take_input;
  for (const std::uint32_t rank : console.input_ranks) {
    if (rank >= world.ranks.size())
      throw ConfigError(fmt::format("-stdin names rank {}, but the last rank is {}.", rank, world.size() - 1));
    world.ranks[rank].takes_input = true;
  }
}

// Applies the flags that change a list of hosts, and notes those whose slots must be counted.
void adjust_hosts(std::vector<Host>& hosts, const Options& options, std::vector<Host*>& uncounted) {
  if (options.spread.avoids_this_machine && !hosts.empty()) {
    std::erase_if(hosts, [](const Host& host) { return names_this_machine(host.name); });
    if (hosts.empty()) throw ConfigError("-nolocal leaves no host to run on.");
  }
  const bool counts_all = options.binding.ranks_per_object > 0;
  if (counts_all) hosts = merge_hosts(hosts);
  for (Host& host : hosts) {
    if (counts_all || host.slots == Host::kCounted) uncounted.push_back(&host);
  }
}

}  // namespace

Launch::Launch(const JobContext& context, Route& route, Nodes& nodes, JobSummary& job)
    : context_(context), route_(route), nodes_(nodes), job_(job) {}

Task<std::optional<ExitReason>> Launch::prepare(World& world) {
  const Options& options = context_.options;
  if (world.id == 0) staged_files_ = files_to_stage(options, world.sections);
  Problems problems;
  co_await find_hosts(world, problems);
  if (is_cancelled_ || !problems.empty()) co_return problems.summary();

  const Layout layout = lay_out(world.sections, job_hosts_ ? &*job_hosts_ : nullptr, options);
  world.ranks.resize(layout.ranks.size());
  if (world.id == 0) {
    job_.size = world.size();
    choose_input_ranks(world, options.console);
  }
  if (options.report_map) log::write(log::Level::error, describe_layout(layout));

  const std::vector<std::string> unreachable = co_await nodes_.connect(job_, layout.shares);
  if (is_cancelled_) co_return std::nullopt;
  problems.add_unreachable(unreachable);
  assign_nodes(world, layout);

  if (!staged_files_.empty()) {
    if (problems.empty()) co_await stage(world, problems);
    if (is_cancelled_ || !problems.empty()) co_return problems.summary();
  }
  co_await prepare_nodes(world, problems);
  co_return problems.summary();
}

void Launch::cancel() {
  is_cancelled_ = true;
  staging_.cancel();
  awaited_.clear();
  answered_.notify();
}

// The job's hosts are found once, when a section first needs them.
Task<> Launch::find_hosts(World& world, Problems& problems) {
  const Options& options = context_.options;
  const auto lacks_hosts = [](const Section& section) { return section.hosts.empty(); };
  std::vector<Host> job_hosts;
  if (!job_hosts_ && std::ranges::any_of(world.sections, lacks_hosts)) job_hosts = co_await list_job_hosts(world);

  std::vector<Host*> uncounted;
  adjust_hosts(job_hosts, options, uncounted);
  for (Section& section : world.sections) adjust_hosts(section.hosts, options, uncounted);
  if (!uncounted.empty() && !is_cancelled_) co_await count_slots(std::move(uncounted), problems);
  if (job_hosts.empty() || is_cancelled_ || !problems.empty()) co_return;

  const bool gives_size = !options.job.hosts.empty() || !context_.allocation.hosts.empty() ||
                          options.spread.ranks_per_node > 0 || options.binding.ranks_per_object > 0 ||
                          options.spread.hwthreads_are_slots;
  job_hosts_.emplace(JobHosts{Placer(std::move(job_hosts), options.spread), gives_size});
}

Task<std::vector<Host>> Launch::list_job_hosts(const World& world) {
  const Options& options = context_.options;
  std::vector<Host> hosts = options.job.hosts;
  if (hosts.empty() && world.id != 0) {
    for (const SectionOptions& section : options.sections)
      hosts.insert(hosts.end(), section.hosts.begin(), section.hosts.end());
  }
  if (hosts.empty()) hosts = context_.allocation.hosts;
  if (hosts.empty() && options.route != RouteKind::local) hosts = co_await route_.default_hosts();
  if (hosts.empty())
    hosts.push_back({host_name(), options.spread.hwthreads_are_slots ? Host::kCounted : usable_cores()});
  co_return hosts;
}

// Only a node knows its topology, so these hosts get their agents before any rank is placed.
Task<> Launch::count_slots(std::vector<Host*> hosts, Problems& problems) {
  const auto name_of = [this](const Host* host) {
    return context_.options.route == RouteKind::local ? host_name() : host->name;
  };
  std::vector<NodeShare> shares;
  std::set<std::string> seen;
  for (const Host* host : hosts) {
    if (seen.insert(lower_case(name_of(host))).second) shares.push_back({name_of(host), NodeShare::kWholeNode});
  }
  const std::vector<std::string> unreachable = co_await nodes_.connect(job_, shares);
  problems.add_unreachable(unreachable);
  if (is_cancelled_ || !problems.empty()) co_return;

  for (const NodeShare& share : shares) {
    const Node* node = nodes_.find(share.host);
    if (awaited_.insert(node).second) node->send(CountSlots{context_.options.binding});
  }
  co_await await_answers("reading its topology", problems);
  for (Host* host : hosts) host->slots = std::clamp(slot_counts_[nodes_.find(name_of(host))], 1, host->max_slots);
}

Task<> Launch::await_answers(const char* activity, Problems& problems) {
  co_await answered_.wait_for(kAnswerSeconds, [this] { return awaited_.empty(); });
  for (const Node* node : awaited_)
    problems.add(*node,
                 {1, fmt::format("it has been {} for {} s. Is a network folder stuck?", activity, kAnswerSeconds)});
  awaited_.clear();
}

// A rank whose host could not be reached has no node.
void Launch::assign_nodes(World& world, const Layout& layout) {
  std::set<Node*> seen;
  for (std::size_t rank = 0; rank < layout.ranks.size(); ++rank) {
    world.ranks[rank].section = layout.ranks[rank].section;
    Node* node = world.ranks[rank].node = nodes_.find(layout.ranks[rank].host);
    if (node != nullptr && seen.insert(node).second) world.nodes.push_back(node);
  }
}

Task<> Launch::stage(const World& world, Problems& problems) {
  std::vector<Node*> lacking;
  for (Node* node : world.nodes) {
    if (!std::exchange(node->has_staged_files, true)) lacking.push_back(node);
  }
  if (lacking.empty()) co_return;
  const Staging::Errors errors = co_await staging_.copy(staged_files_, std::move(lacking));
  for (const auto& [node, error] : errors) problems.add(*node, {1, fmt::format("staging failed: {}.", error)});
}

Task<> Launch::prepare_nodes(const World& world, Problems& problems) {
  Prepare common = common_plan(context_, world, nodes_, job_);
  const int asked = context_.options.universe_size;
  common.universe_size = std::max(world.size(), asked > 0 || !job_hosts_ ? asked : job_hosts_->placer.slots());
  common.limits = limits_;
  preparing_ = world.id;
  answers_.clear();
  for_each_node_plan(std::move(common), world, nodes_, route_, [&](const Node& node, const Prepare& plan) {
    try {
      for (const ToAgent& message : prepare_messages(plan)) node.send(message);
      awaited_.insert(&node);
    } catch (const ProtocolError& error) {
      problems.add(node, {1, fmt::format("{}.", error.what())});
    }
  });

  co_await await_answers("looking for the program and the working folder", problems);
  for (const auto& [node, prepared] : answers_) {
    for (const Problem& problem : prepared.problems) problems.add(*node, problem);
  }
  report_bindings(world);
}

void Launch::received(Node& node, const Prepared& prepared) {
  if (prepared.world != preparing_ || awaited_.erase(&node) == 0) return;
  answers_[&node] = prepared;
  answered_.notify();
}

void Launch::received(Node& node, const SlotCount& count) {
  if (awaited_.erase(&node) == 0) return;
  slot_counts_[&node] = count.slots;
  answered_.notify();
}

void Launch::report_bindings(const World& world) const {
  const log::Level level = context_.options.report_bindings ? log::Level::error : log::Level::info;
  if (!log::enabled(level)) return;
  std::map<const Node*, std::size_t> reported;
  for (std::int32_t rank = 0; rank < world.size(); ++rank) {
    const Node* node = world.at(rank).node;
    const auto answer = answers_.find(node);
    if (answer == answers_.end() || reported[node] == answer->second.bindings.size()) continue;
    log::write(level, fmt::format("rank {} on {}: {}", rank, node->name, answer->second.bindings[reported[node]++]));
  }
}

void Launch::Problems::add_unreachable(const std::vector<std::string>& errors) {
  unreachable_.insert(unreachable_.end(), errors.begin(), errors.end());
  if (!errors.empty()) statuses_.insert(1);
}

void Launch::Problems::add(const Node& node, const Problem& problem) {
  nodes_by_text_[problem.text].insert(node.name);
  statuses_.insert(problem.status);
}

std::optional<ExitReason> Launch::Problems::summary() const {
  if (empty()) return std::nullopt;
  std::vector<std::string> lines = unreachable_;
  for (const auto& [text, names] : nodes_by_text_)
    lines.push_back(
        fmt::format("node{} {}: {}", names.size() > 1 ? "s" : "", join({names.begin(), names.end()}, ", "), text));
  return ExitReason{statuses_.size() == 1 ? *statuses_.begin() : 1, join(lines, "\n")};
}

}  // namespace tessera::manager
