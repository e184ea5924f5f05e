#include "manager/mpiexec/launch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <utility>

#include "core/log/log.hpp"
#include "manager/cluster/local_endpoint.hpp"
#include "manager/io/system.hpp"
#include "manager/mpiexec/observation/observatory.hpp"
#include "manager/mpiexec/sections.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/cores.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// Looking for a program may have to wait for a network folder to be mounted.
constexpr double kAnswerSeconds = 60;

// Ranks of any two worlds may come to connect, and they tell each other's worlds apart by this.
std::string unique_name() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}", entropy(), entropy());
}

std::vector<std::string> paths_in(const std::vector<Section>& sections) {
  std::vector<std::string> paths;
  for (const Section& section : sections) {
    paths.insert(paths.end(), {section.command.program, section.command.folder});
    paths.insert(paths.end(), section.command.search_path.begin(), section.command.search_path.end());
  }
  return paths;
}

// Counts the ranks of each host, whatever the letter case of its name.
class Shares {
 public:
  void add(const std::string& host, int ranks) {
    const std::size_t index = indices_.emplace(lower_case(host), shares_.size()).first->second;
    if (index == shares_.size()) shares_.push_back({host, 0});
    shares_[index].ranks += ranks;
  }

  const std::vector<NodeShare>& all() const { return shares_; }

 private:
  std::map<std::string, std::size_t> indices_;
  std::vector<NodeShare> shares_;
};

}  // namespace

Launch::Launch(const RouteContext& context, Route& route, Nodes& nodes, JobSummary& job)
    : context_(context), route_(route), nodes_(nodes), job_(job), timer_(context.loop) {}

void Launch::prepare(World& world, Done done) {
  world_ = &world;
  done_ = std::move(done);
  host_of_rank_.clear();
  unreachable_.clear();
  nodes_by_problem_.clear();
  problem_statuses_.clear();
  if (world.id == 0) staged_files_ = files_to_stage(context_.options, world.sections);
  const bool needs_job_hosts =
      std::ranges::any_of(world.sections, [](const Section& section) { return section.hosts.empty(); });
  if (needs_job_hosts && !job_placer_) return find_job_hosts();
  place();
}

void Launch::cancel() {
  world_ = nullptr;
  timer_.cancel();
  awaited_.clear();
  staging_.reset();
}

void Launch::find_job_hosts() {
  const Options& options = context_.options;
  const auto found = [this, &options](std::vector<Host> hosts) {
    if (!is_busy()) return;
    job_hosts_give_size_ = job_hosts_give_size_ || route_.is_allocation() || options.spread.ranks_per_node > 0;
    if (hosts.empty()) hosts.push_back({host_name(), usable_cores()});
    job_placer_.emplace(std::move(hosts), options.spread);
    place();
  };
  std::vector<NodeEntry> named = options.job.hosts;
  job_hosts_give_size_ = !named.empty();
  if (named.empty() && world_->id != 0) {
    for (const SectionOptions& section : options.sections)
      named.insert(named.end(), section.hosts.begin(), section.hosts.end());
  }
  if (!named.empty() || options.route == RouteKind::local) return found(named_hosts(named));
  route_.default_hosts(found);
}

void Launch::place() {
  const Options& options = context_.options;
  const bool only_here = options.route == RouteKind::local;
  const std::string here = host_name();
  Shares shares;
  for (std::size_t index = 0; index < world_->sections.size(); ++index) {
    const Section& section = world_->sections[index];
    std::optional<Placer> own_placer;
    Placer& placer =
        section.hosts.empty() ? *job_placer_ : own_placer.emplace(named_hosts(section.hosts), options.spread);
    const bool takes_all_slots = own_placer || (job_hosts_give_size_ && world_->sections.size() == 1);
    const int count = section.count > 0 ? section.count : takes_all_slots ? placer.slots() : 1;
    if (std::ssize(world_->ranks) + count > kMostRanks)
      throw ConfigError(fmt::format("a job may have at most {} ranks.", kMostRanks));
    for (int i = 0; i < count; ++i) {
      shares.add(host_of_rank_.emplace_back(only_here ? here : placer.next()), 1);
      world_->ranks.push_back({.section = static_cast<std::int32_t>(index)});
    }
    // A host that the user names is mandatory, even if it gets no rank.
    if (!only_here && (own_placer || !options.job.hosts.empty())) {
      for (const Host& host : placer.hosts()) shares.add(host.name, 0);
    }
  }
  if (world_->id == 0) {
    job_.size = static_cast<std::int32_t>(world_->ranks.size());
    if (options.console.input_rank >= job_.size) {
      throw ConfigError(
          fmt::format("-stdin names rank {}, but the last rank is {}.", options.console.input_rank, job_.size - 1));
    }
  }
  nodes_.connect(job_, shares.all(), [this](std::vector<std::string> errors) {
    unreachable_ = std::move(errors);
    if (is_busy()) connected();
  });
}

void Launch::connected() {
  std::set<Node*> seen;
  for (std::size_t rank = 0; rank < host_of_rank_.size(); ++rank) {
    Node* node = world_->ranks[rank].node = nodes_.find(host_of_rank_[rank]);
    if (node != nullptr && seen.insert(node).second) world_->nodes.push_back(node);
  }
  if (staged_files_.empty()) return send_plans();
  if (!unreachable_.empty()) return conclude();
  stage();
}

void Launch::stage() {
  std::vector<Node*> lacking;
  for (Node* node : world_->nodes) {
    if (!std::exchange(node->has_staged_files, true)) lacking.push_back(node);
  }
  if (lacking.empty()) return send_plans();
  staging_.emplace(staged_files_, lacking, [this](const std::map<Node*, std::string>& errors) {
    for (const auto& [node, error] : errors) add_problem(*node, {1, fmt::format("staging failed: {}.", error)});
    if (errors.empty()) return send_plans();
    conclude();
  });
  staging_->start();
}

void Launch::received(Node& node, const Staged& staged) {
  if (staging_) staging_->acknowledged(node, staged);
}

void Launch::send_plans() {
  const Options& options = context_.options;
  const auto size = static_cast<std::int32_t>(world_->ranks.size());
  std::map<const Node*, std::vector<LocalRank>> local_ranks;
  std::vector<int> node_of_rank;
  for (std::int32_t rank = 0; rank < size; ++rank) {
    const World::Rank& placed = world_->ranks[static_cast<std::size_t>(rank)];
    local_ranks[placed.node].push_back({rank, placed.section});
    node_of_rank.push_back(placed.node != nullptr ? placed.node->index : -1);
  }

  Prepare plan{.world = world_->id,
               .name = fmt::format("{}-{}", job_.id, unique_name()),
               .size = size,
               .first_process = world_->first_process,
               .universe_size = std::max(size, job_placer_ ? job_placer_->slots() : 0),
               .entries = world_->first_entries,
               .binding = options.binding,
               .priority = options.priority,
               .input_rank = world_->id == 0 ? options.console.input_rank : -1,
               .from_windows = kOnWindows,
               .has_mixed_systems = nodes_.mix_systems()};
  plan.drives =
      drives_for_job(real_drive_system(), options.drives, options.maps_all_drives, paths_in(world_->sections));
  plan.observation = observation_orders(options.observation, context_.settings);
  plan.environment = variables_passed_on(world_->sections, context_.settings);
  if (world_->id != 0)
    std::erase_if(plan.environment, [](const Variable& variable) { return variable.name == kParentPortVariable; });
  plan.limits = limits_;
  plan.keeps_mpi = options.keeps_mpi;
  plan.output_is_terminal = options.console.output_pattern.empty() && is_terminal(Stream::output);
  plan.entries.push_back({"PMI_process_mapping", process_mapping(node_of_rank)});
  for (const Node* node : world_->nodes) {
    plan.ranks = std::move(local_ranks[node]);
    plan.node_name = node->name;
    plan.node_addresses = nodes_.all().size() > 1 ? node->addresses : "";
    plan.is_controllers_machine = node->is_this_machine;
    if (!node->is_this_machine && plan.caller.empty()) plan.caller = own_user().name;
    plan.node_variables = route_.node_variables(node->name);
    // A config file may have a section for every rank.
    plan.commands.clear();
    std::map<std::int32_t, std::int32_t> commands;
    for (LocalRank& rank : plan.ranks) {
      rank.command = commands.emplace(rank.section, static_cast<std::int32_t>(commands.size())).first->second;
      if (rank.command == std::ssize(plan.commands))
        plan.commands.push_back(world_->sections[static_cast<std::size_t>(rank.section)].command);
    }
    try {
      for (const ToAgent& message : prepare_messages(plan)) node->send(message);
      awaited_.insert(node);
    } catch (const ProtocolError& error) {
      add_problem(*node, {1, fmt::format("{}.", error.what())});
    }
  }
  if (awaited_.empty()) return conclude();
  timer_.start(kAnswerSeconds, [this] { report_silent_nodes(); });
}

void Launch::report_silent_nodes() {
  for (const Node* node : std::exchange(awaited_, {})) {
    add_problem(
        *node,
        {1,
         fmt::format("it has been looking for the program and the working folder for {} s. Is a network folder stuck?",
                     kAnswerSeconds)});
  }
  conclude();
}

void Launch::received(Node& node, const Prepared& prepared) {
  if (!is_busy() || prepared.world != world_->id || awaited_.erase(&node) == 0) return;
  for (const Problem& problem : prepared.problems) add_problem(node, problem);
  auto binding = prepared.bindings.begin();
  const log::Level level = context_.options.report_bindings ? log::Level::error : log::Level::info;
  for (std::size_t rank = 0; log::enabled(level) && rank < world_->ranks.size() && binding != prepared.bindings.end();
       ++rank) {
    if (world_->ranks[rank].node == &node)
      log::write(level, fmt::format("rank {} on {}: {}", rank, node.name, *binding++));
  }
  if (awaited_.empty()) conclude();
}

void Launch::add_problem(const Node& node, const Problem& problem) {
  std::vector<std::string>& names = nodes_by_problem_[problem.text];
  if (names.empty() || names.back() != node.name) names.push_back(node.name);
  problem_statuses_.insert(problem.status);
}

std::optional<Failure> Launch::failure() const {
  std::vector<std::string> lines = unreachable_;
  for (auto [problem, names] : nodes_by_problem_) {
    std::ranges::sort(names);
    lines.push_back(fmt::format("node{} {}: {}", names.size() > 1 ? "s" : "", join(names, ", "), problem));
  }
  if (lines.empty()) return std::nullopt;
  return Failure{unreachable_.empty() && problem_statuses_.size() == 1 ? *problem_statuses_.begin() : 1,
                 join(lines, "\n")};
}

void Launch::conclude() {
  timer_.start(0, [this] {
    const Done done = std::move(done_);
    cancel();
    done(failure());
  });
}

}  // namespace tessera::manager
