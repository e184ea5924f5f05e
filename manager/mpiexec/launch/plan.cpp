#include "manager/mpiexec/launch/plan.hpp"

#include <fmt/format.h>

#include <map>
#include <random>
#include <utility>

#include "manager/mpiexec/diagnostics/profiling/profiler.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "protocol/job_variables.hpp"

namespace tessera::manager {
namespace {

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

}  // namespace

Prepare common_plan(const JobContext& context, const World& world, const Nodes& nodes, const JobSummary& job) {
  const Options& options = context.options;
  Prepare plan{.world = world.id,
               .name = fmt::format("{}-{}", job.id, unique_name()),
               .size = world.size(),
               .first_process = world.first_process,
               .entries = world.first_entries,
               .binding = options.binding,
               .priority = options.priority,
               .from_windows = kOnWindows,
               .has_mixed_systems = nodes.mix_systems()};
  plan.drives = drives_for_job(real_drive_system(), options.drives, options.maps_all_drives, paths_in(world.sections));
  plan.profiling = profiling_orders(options.profiling, context.settings);
  plan.environment = variables_passed_on(world.sections, context.settings);
  if (world.id != 0)
    std::erase_if(plan.environment, [](const Variable& variable) { return variable.name == kParentPortVariable; });
  plan.keeps_mpi = options.keeps_mpi;
  plan.output_is_terminal =
      options.console.output_pattern.empty() && options.console.folder.path.empty() && is_terminal(Stream::output);

  std::vector<int> node_of_rank;
  node_of_rank.reserve(world.ranks.size());
  for (const World::Rank& rank : world.ranks) node_of_rank.push_back(rank.node != nullptr ? rank.node->index : -1);
  plan.entries.push_back({"PMI_process_mapping", process_mapping(node_of_rank)});
  return plan;
}

void for_each_node_plan(Prepare plan, const World& world, const Nodes& nodes, const Route& route,
                        const std::function<void(const Node&, const Prepare&)>& send) {
  std::map<const Node*, std::vector<LocalRank>> local_ranks;
  for (std::int32_t rank = 0; rank < world.size(); ++rank) {
    const World::Rank& placed = world.at(rank);
    local_ranks[placed.node].push_back({.rank = rank, .section = placed.section, .takes_input = placed.takes_input});
  }
  for (const Node* node : world.nodes) {
    plan.ranks = std::move(local_ranks[node]);
    plan.node_name = node->name;
    plan.node_addresses = nodes.all().size() > 1 ? node->addresses : "";
    plan.is_controllers_machine = node->is_this_machine;
    if (!node->is_this_machine && plan.caller.empty()) plan.caller = own_user().name;
    plan.node_variables = route.node_variables(node->name);
    // A config file may have a section for every rank, so a node gets only the commands that it runs.
    plan.commands.clear();
    std::map<std::int32_t, std::int32_t> commands;
    for (LocalRank& rank : plan.ranks) {
      rank.command = commands.emplace(rank.section, static_cast<std::int32_t>(commands.size())).first->second;
      if (rank.command == std::ssize(plan.commands)) plan.commands.push_back(world.command_of(rank.rank));
    }
    send(*node, plan);
  }
}

}  // namespace tessera::manager
