#include "manager/mpiexec/world.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tessera::manager {

World& Worlds::add(WorldRequest request) {
  return worlds_.emplace_back(
      World{.id = static_cast<std::int32_t>(worlds_.size()),
            .first_process = worlds_.empty() ? 0 : worlds_.back().first_process + worlds_.back().size(),
            .sections = std::move(request.sections),
            .first_entries = std::move(request.first_entries),
            .spawner = request.spawner});
}

void Worlds::start(World& world) {
  world.has_started = true;
  running_ranks_ += world.ranks.size();
  for (const World::Rank& rank : world.ranks) ++rank.node->running_ranks;
  world.send(Start{.world = world.id});
}

bool Worlds::note_exit(const Process& process, int status) {
  std::optional<int>& known = process.world.ranks[static_cast<std::size_t>(process.rank)].status;
  if (known) return false;
  known = status;
  --running_ranks_;
  --process.node().running_ranks;
  return true;
}

Process Worlds::find(std::int32_t process) {
  World& world = *std::prev(std::ranges::upper_bound(worlds_, process, {}, &World::first_process));
  return {world, process - world.first_process};
}

std::vector<Process> Worlds::processes_on(const Node& node) {
  std::vector<Process> processes;
  for (World& world : worlds_) {
    for (std::int32_t rank = 0; world.has_started && rank < world.size(); ++rank) {
      if (world.at(rank).node == &node) processes.push_back({world, rank});
    }
  }
  return processes;
}

World& Worlds::world_of(const Node& node, std::int32_t id) {
  if (id >= 0 && id < std::ssize(worlds_)) {
    World& world = worlds_[static_cast<std::size_t>(id)];
    if (world.has_started && std::ranges::find(world.nodes, &node) != world.nodes.end()) return world;
  }
  throw ProtocolError("it spoke of a world that it has no part in");
}

Process Worlds::process_of(const Node& node, std::int32_t process) {
  if (process >= 0) {
    const Process found = find(process);
    if (found.world.has_started && found.rank < found.world.size() && &found.node() == &node) return found;
  }
  throw ProtocolError("it spoke of a rank that it does not have");
}

void Worlds::tell_rank(std::int32_t process, const pmi::Message& message) {
  std::string line = message.line();
  line.pop_back();
  find(process).node().send(RankLine{process, std::move(line)});
}

}  // namespace tessera::manager
