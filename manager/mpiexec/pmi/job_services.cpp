#include "manager/mpiexec/pmi/job_services.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tessera::manager {

JobServices::JobServices(Worlds& worlds, Events events)
    : worlds_(worlds),
      events_(std::move(events)),
      announcements_([&worlds](std::int32_t process, const pmi::Message& line) { worlds.tell_rank(process, line); }) {}

void JobServices::enter_fence(World& world, Fence fence) {
  OpenFence& open = fences_[world.id];
  std::ranges::move(fence.entries, std::back_inserter(open.entries));
  if (fence.more_follow || ++open.nodes < world.nodes.size()) return;
  for (Fence& message : fence_messages(world.id, std::move(open.entries))) world.send(std::move(message));
  fences_.erase(world.id);
  // A spawn has succeeded once its ranks have passed their first fence.
  if (const std::optional<std::int32_t> spawner = std::exchange(world.spawner, std::nullopt))
    worlds_.tell_rank(*spawner, pmi::Message("spawn_result").add("rc", 0));
}

void JobServices::serve(const Process& sender, const std::string& line) {
  const std::int32_t process = sender.number();
  if (line == SpawnRequest::kFirstLine || spawn_requests_.contains(process)) return read_spawn_request(sender, line);
  const pmi::Message request = pmi::Message::parse(line).value_or(pmi::Message(""));
  if (request.command() == "abort")
    return events_.abort(sender.world, reason_for_abort(sender.world, sender.rank, request));
  if (announcements_.hear(process, request) || events_.other_request(process, request)) return;
  if (const std::optional<pmi::Message> answer = names_.serve(request)) return worlds_.tell_rank(process, *answer);
  events_.abort(sender.world, reason_for_unknown_request(sender.world, sender.rank, line));
}

void JobServices::read_spawn_request(const Process& parent, const std::string& line) {
  if (!spawn_requests_[parent.number()].add_line(line)) return;
  const SpawnRequest request = std::move(spawn_requests_.extract(parent.number()).mapped());
  try {
    std::vector<Section> sections = request.sections(parent.world.command_of(parent.rank));
    events_.spawn({std::move(sections), request.entries(), parent.number()});
  } catch (const ConfigError& error) {
    refuse_spawn(parent.number(), error.what());
  }
}

void JobServices::refuse_spawn(std::int32_t spawner, const std::string& why) {
  const std::string message = pmi::percent_encode(why.substr(0, pmi::kMaxLine / 4));
  worlds_.tell_rank(spawner, pmi::Message("spawn_result").add("rc", 1).add("msg", message));
}

}  // namespace tessera::manager
