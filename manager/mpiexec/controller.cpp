#include "manager/mpiexec/controller.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <random>
#include <utility>
#include <variant>

#include "core/log/log.hpp"
#include "manager/mpiexec/verdict.hpp"

namespace tessera::manager {
namespace {

constexpr int kTimeoutStatus = 124;

pmi::Message spawn_failed(const std::string& why) {
  return pmi::Message("spawn_result").add("rc", 1).add("msg", pmi::percent_encode(why.substr(0, pmi::kMaxLine / 4)));
}

Failure not_understood(const World& world, std::int32_t rank, std::string_view line) {
  constexpr std::size_t kShown = 60;
  return {1,
          fmt::format("{} asked for \"{}\", which mpiexec does not serve.\n  It probably loads another MPI's library. "
                      "Start it with that MPI's mpiexec, or have it load Tessera's.",
                      describe_rank(world, rank), line.substr(0, kShown))};
}

}  // namespace

Controller::Controller(const RouteContext& context, Route& route)
    : context_(context),
      signals_(context.loop, [this](tessera_signal signal) { signalled(signal); }),
      job_{.id = fmt::format("{:08x}", std::random_device()())},
      nodes_(context, route,
             {[this](Node& node, ToController message) {
                std::visit([&](auto& content) { on(node, std::move(content)); }, message);
              },
              [this](Node& node, const std::string& why) { node_lost(node, why); }}),
      launch_(context, route, nodes_, job_),
      console_(context.loop, context.options.console,
               {[this](const OutputTaken& taken) { find(taken.process).placed().node->send(taken); },
                [this](const std::string& place, std::error_code error) { console_broke(place, error); }}),
      observatory_(context.options.observation, [this](const std::string& text) { console_.say(text); }),
      waits_(context, worlds_,
             {[this](std::int32_t process, const pmi::Message& message) { tell_rank(process, message); },
              [this](const std::string& text, bool ends_job) { deadlock_found(text, ends_job); }}),
      timeout_(context.loop),
      ending_(context.loop),
      stall_(context.loop),
      suspension_(context.loop) {}

int Controller::run(std::vector<Section> sections) {
  job_.program = sections.front().command.program;
  if (const double seconds = context_.options.timeout_seconds; seconds > 0) {
    timeout_.start(seconds, [this, seconds] {
      stop_at_request({kTimeoutStatus, fmt::format("the job has timed out after {} s.", seconds)},
                      TESSERA_SIGNAL_TERMINATE);
    });
  }
  if (sections.size() > 1 || sections.front().count != 1) {
    for (Section& section : sections)
      section.command.given.insert(section.command.given.begin(), Clues::open_mpi_trap());
  }
  requests_.push_back({std::move(sections), {}, std::nullopt});
  context_.loop.post([this] { launch_next(); });
  context_.loop.run();
  return failure_ ? failure_->status : 0;
}

void Controller::launch_next() {
  if (stage_ != Stage::running || launch_.is_busy() || requests_.empty()) return;
  const auto first_process =
      worlds_.empty() ? 0 : worlds_.back().first_process + static_cast<std::int32_t>(worlds_.back().ranks.size());
  World& world = worlds_.emplace_back(World{.id = static_cast<std::int32_t>(worlds_.size()),
                                            .first_process = first_process,
                                            .sections = std::move(requests_.front().sections),
                                            .first_entries = std::move(requests_.front().entries),
                                            .spawner = requests_.front().spawner});
  requests_.pop_front();
  launch_.prepare(world, [this, &world](const std::optional<Failure>& failure) {
    if (failure) {
      world.send(Start{.world = world.id, .cancelled = true});
      fail_world(world, *failure);
    } else {
      start(world);
    }
    launch_next();
    check_end();
  });
}

void Controller::start(World& world) {
  try {
    for (std::int32_t rank = 0; rank < std::ssize(world.ranks); ++rank) {
      console_.admit(world.first_process + rank,
                     {world.id, rank, world.ranks[static_cast<std::size_t>(rank)].node->name});
    }
  } catch (const std::system_error& error) {
    for (std::int32_t rank = 0; rank < std::ssize(world.ranks); ++rank) console_.dismiss(world.first_process + rank);
    world.send(Start{.world = world.id, .cancelled = true});
    return fail_world(world, {1, error.what()});
  }
  log::info("job {}: starting {} ranks on {} nodes", job_.id, world.ranks.size(), world.nodes.size());
  world.has_started = true;
  running_ranks_ += world.ranks.size();
  world.send(Start{.world = world.id});
  if (world.id != 0) return;
  // Both can wait until the agents have their orders.
  context_.loop.post([this] {
    const auto kill = [this] {
      stop_at_request({Signals::exit_status(TESSERA_SIGNAL_TERMINATE), "the job was ended by mpictl kill."},
                      TESSERA_SIGNAL_TERMINATE);
    };
    endpoint_.emplace(context_.loop, job_, kill, [this](auto done) { waits_.explain(std::move(done)); });
    if (context_.options.console.input_rank >= 0) read_input();
  });
}

// A spawn that fails before its ranks have met is an error for the caller, and the job goes on.
void Controller::fail_world(World& world, const Failure& failure) {
  if (world.is_abandoned) return;
  if (!world.spawner) return fail(failure);
  world.is_abandoned = true;
  world.send(Signal{world.id, TESSERA_SIGNAL_KILL});
  tell_rank(*std::exchange(world.spawner, std::nullopt), spawn_failed(failure.text + clues_.advice()));
}

void Controller::check_absence(World& world) {
  if (world.left_unjoined && (!world.joined.empty() || world.spawner))
    fail_world(world, judge_absence(world, *world.left_unjoined));
}

void Controller::read_input() {
  console_.read([this](std::string bytes) {
    const std::int32_t process = context_.options.console.input_rank;
    find(process).placed().node->send(Input{process, std::move(bytes)});
  });
}

World& Controller::world_of(const Node& node, std::int32_t id) {
  if (id >= 0 && id < std::ssize(worlds_)) {
    World& world = worlds_[static_cast<std::size_t>(id)];
    if (world.has_started && std::ranges::find(world.nodes, &node) != world.nodes.end()) return world;
  }
  throw ProtocolError("it spoke of a world that it has no part in");
}

Controller::Process Controller::find(std::int32_t process) {
  World& world = *std::prev(std::ranges::upper_bound(worlds_, process, {}, &World::first_process));
  return {world, process - world.first_process};
}

Controller::Process Controller::process_of(const Node& node, std::int32_t process) {
  if (process >= 0) {
    const Process found = find(process);
    if (found.world.has_started && found.rank < std::ssize(found.world.ranks) && found.placed().node == &node)
      return found;
  }
  throw ProtocolError("it spoke of a rank that it does not have");
}

void Controller::tell_rank(std::int32_t process, const pmi::Message& message) {
  std::string line = message.line();
  line.pop_back();
  find(process).placed().node->send(RankLine{process, std::move(line)});
}

void Controller::on(Node& node, const Joined& joined) {
  World& world = world_of(node, joined.world);
  world.joined.insert(&node);
  check_absence(world);
}

void Controller::on(Node& node, Fence fence) {
  World& world = world_of(node, fence.world);
  std::ranges::move(fence.entries, std::back_inserter(world.fence_entries));
  if (fence.more_follow || ++world.nodes_in_fence < world.nodes.size()) return;
  world.nodes_in_fence = 0;
  for (Fence& message : fence_messages(world.id, std::exchange(world.fence_entries, {})))
    world.send(std::move(message));
  if (world.spawner) tell_rank(*std::exchange(world.spawner, std::nullopt), pmi::Message("spawn_result").add("rc", 0));
}

void Controller::on(Node& node, const RankLine& line) {
  const Process sender = process_of(node, line.process);
  if (line.text == SpawnRequest::kFirstLine || spawn_requests_.contains(line.process)) return read_spawn_request(line);
  const pmi::Message request = pmi::Message::parse(line.text).value_or(pmi::Message(""));
  if (request.command() == "abort") return fail_world(sender.world, judge_abort(sender.world, sender.rank, request));
  if (waits_.hear(line.process, request, running_ranks_) || announcements_.hear(line.process, request)) return;
  if (const std::optional<pmi::Message> answer = names_.serve(request)) return tell_rank(line.process, *answer);
  fail_world(sender.world, not_understood(sender.world, sender.rank, line.text));
}

void Controller::read_spawn_request(const RankLine& line) {
  if (!spawn_requests_[line.process].add_line(line.text)) return;
  const SpawnRequest request = std::move(spawn_requests_.extract(line.process).mapped());
  const Process parent = find(line.process);
  try {
    const Command& command = parent.world.sections[static_cast<std::size_t>(parent.placed().section)].command;
    requests_.push_back({request.sections(command), request.entries(), line.process});
  } catch (const ConfigError& error) {
    tell_rank(line.process, spawn_failed(error.what()));
  }
  launch_next();
}

void Controller::on(Node& node, const Output& output) {
  const Process sender = process_of(node, output.process);
  if (output.stream == Stream::error && !sender.world.joined.contains(&node) && clues_.note(node.name, output.bytes)) {
    return node.send(OutputTaken{output.process, output.stream, static_cast<std::uint32_t>(output.bytes.size())});
  }
  console_.write(output);
}

void Controller::on(Node& node, Observations news) {
  const Process sender = process_of(node, news.process);
  node.send(ObservationsTaken{news.process});
  if (!has_reported_) observatory_.add(sender.world, sender.rank, std::move(news));
}

void Controller::on(Node& node, const InputTaken& taken) {
  process_of(node, taken.process);
  if (taken.process == context_.options.console.input_rank) read_input();
}

void Controller::on(Node& node, const RankEnded& ended) {
  const Process process = process_of(node, ended.process);
  World& world = process.world;
  if (std::exchange(process.placed().status, ended.status)) throw ProtocolError("it says that a rank has ended twice");
  --running_ranks_;
  log::info("{} has ended with status {}", describe_rank(world, process.rank), ended.status);
  if (const std::optional<Failure> failure = judge_ending(world, process.rank, ended); !failure) {
    if (ended.phase == Phase::running) world.left_unjoined = process.rank;
    check_absence(world);
  } else if (ended.phase == Phase::finalized && !world.is_abandoned) {
    // Nobody waits for it any more, and the others may have results to write.
    record(*failure);
  } else {
    fail_world(world, *failure);
  }
  if (stage_ == Stage::running) waits_.rank_ended(running_ranks_);
  check_end();
}

}  // namespace tessera::manager
