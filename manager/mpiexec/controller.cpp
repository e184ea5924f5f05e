#include "manager/mpiexec/controller.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include <variant>

#include "core/log/log.hpp"

namespace tessera::manager {

Controller::Controller(const JobContext& context, Route& route)
    : context_(context),
      nodes_(context, route,
             {.received =
                  [this](Node& node, ToController message) {
                    std::visit([&](auto& content) { on(node, std::move(content)); }, message);
                  },
              .lost = [this](Node& node, const std::string& why) { node_lost(node, why); }}),
      status_(context, nodes_,
              {.killed = [this](const std::string& asker) { killed(asker); },
               .explain = [this] { return detector_.explain(); },
               .queued = [this](bool is_waiting) { shutdown_.set_queued(is_waiting); }}),
      preparation_(context, route, nodes_, status_.summary()),
      launch_(context, route, nodes_, status_, preparation_),
      console_(context.loop, context.options.console,
               {.taken = [this](const OutputTaken& taken) { worlds_.find(taken.process).node().send(taken); },
                .broken = [this](const std::string& place, std::error_code error) { console_broke(place, error); }}),
      input_(context.loop),
      shutdown_(context, nodes_, console_,
                {.begun =
                     [this] {
                       preparation_.cancel();
                       changed_.notify();
                     },
                 .stalled = [this] { report(); }}),
      services_(worlds_, {.spawn = [this](WorldRequest request) { request_world(std::move(request)); },
                          .abort = [this](World& world, const ExitReason& reason) { fail_world(world, reason); },
                          .other_request =
                              [this](std::int32_t process, const pmi::Message& line) {
                                return detector_.hear(process, line) || hear_warning(process, line);
                              }}),
      profiler_(context.options.profiling, [this](const std::string& text) { console_.say(text); }),
      detector_(context, worlds_, [this](const std::string& text, bool ends_job) { deadlock_found(text, ends_job); }) {}

int Controller::run(std::vector<Section> sections) {
  if (sections.size() > 1 || sections.front().count != 1) {
    for (Section& section : sections)
      section.command.given.insert(section.command.given.begin(), StartupDiagnosis::open_mpi_trap());
  }
  request_world({.sections = std::move(sections)});
  run_to_end(context_.loop, run_job());
  const std::optional<ExitReason>& reason = shutdown_.reason();
  return reason ? reason->status : 0;
}

Task<> Controller::run_job() {
  co_await status_.open(requests_.front().sections);
  // A task of its own, so that a job that is stopped need not wait for a host that does not answer.
  spawn(context_.loop, launch_worlds());
  co_await changed_.wait(
      [this] { return worlds_.running_ranks() == 0 && (requests_.empty() || shutdown_.has_begun()); });
  shutdown_.ranks_have_ended();
  status_.end(shutdown_.reason());  // before Finish, whose answer shows that the nodes have heard it
  co_await finish_agents();
  status_.release_slots();
  co_await console_.flush();
  report();
  co_await console_.flush();
  co_await status_.registration().flush();
  co_await nodes_.close();
}

// The first world, and then each that a rank spawns.
Task<> Controller::launch_worlds() {
  for (;;) {
    co_await changed_.wait([this] { return !requests_.empty(); });
    if (shutdown_.has_begun()) co_return;
    World& world = worlds_.add(std::move(requests_.front()));
    std::optional<ExitReason> failure;
    try {
      failure = co_await launch_.prepare(world);
    } catch (const ConfigError& error) {
      failure = ExitReason{ConfigError::kExitStatus, error.what()};
    } catch (const std::exception& error) {
      failure = ExitReason{1, error.what()};
    }
    if (shutdown_.has_begun()) co_return;
    if (!failure) failure = open_console(world);
    if (failure) {
      world.send(Start{.world = world.id, .cancelled = true});
      fail_world(world, *failure);
    } else {
      log::info("job {}: starting {} ranks on {} nodes", status_.summary().id, world.size(), world.nodes.size());
      context_.detachment.release_caller();
      worlds_.start(world);
      status_.count_ranks();
    }
    if (world.id == 0 && world.has_started) {
      spawn(context_.loop, input_.forward(world));
      shutdown_.cap_time(status_.max_seconds());
    }
    requests_.pop_front();
    changed_.notify();
  }
}

// Each agent kills what its ranks left behind, and sends the rest of their output.
Task<> Controller::finish_agents() {
  std::set<const Node*>& unfinished = unfinished_.emplace();
  for (const Node& node : nodes_.all()) {
    if (node.link) unfinished.insert(&node);
  }
  nodes_.send_to_all(Finish{shutdown_.reason().has_value()});
  co_await changed_.wait([&unfinished] { return unfinished.empty(); });
}

void Controller::request_world(WorldRequest request) {
  requests_.push_back(std::move(request));
  changed_.notify();
}

std::optional<ExitReason> Controller::open_console(const World& world) {
  try {
    for (std::int32_t rank = 0; rank < world.size(); ++rank)
      console_.admit(world.first_process + rank, {world.id, rank, world.at(rank).node->name, world.size()});
    return std::nullopt;
  } catch (const std::system_error& error) {
    for (std::int32_t rank = 0; rank < world.size(); ++rank) console_.dismiss(world.first_process + rank);
    return ExitReason{1, error.what()};
  }
}

void Controller::killed(const std::string& asker) {
  const std::string text = fmt::format("the job was ended by mpictl kill{}.", asker.empty() ? "" : ", from " + asker);
  shutdown_.stop_at_request({Signals::exit_status(TESSERA_SIGNAL_TERMINATE), text}, TESSERA_SIGNAL_TERMINATE);
}

// A spawn that fails before its ranks have met is an error for the caller, and the job goes on.
void Controller::fail_world(World& world, const ExitReason& reason) {
  if (world.is_abandoned) return;
  const std::optional<std::int32_t> spawner = std::exchange(world.spawner, std::nullopt);
  if (!spawner) return shutdown_.fail(reason);
  world.is_abandoned = true;
  world.send(Signal{world.id, TESSERA_SIGNAL_KILL});
  services_.refuse_spawn(*spawner, reason.text + diagnosis_.advice());
}

void Controller::check_missing_init(World& world) {
  if (world.left_unjoined && (!world.joined.empty() || world.spawner))
    fail_world(world, reason_for_missing_init(world, *world.left_unjoined));
}

void Controller::report() {
  if (std::exchange(has_reported_, true)) return;
  if (const std::optional<ExitReason> own = profiler_.conclude(status_.summary().program, shutdown_.reason()))
    shutdown_.record(*own);
  status_.end(shutdown_.reason());
  if (context_.options.report_exit_codes) console_.say(list_exit_codes(worlds_.all()));
  const std::optional<ExitReason>& reason = shutdown_.reason();
  if (!reason || reason->text.empty()) return;
  // An indented line belongs to the one before it.
  const std::string text = reason->text + diagnosis_.advice();
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = text.find('\n', start);
    while (end != std::string::npos && text.compare(end, 2, "\n ") == 0) end = text.find('\n', end + 1);
    end = std::min(end, text.size());
    console_.say(std::string_view(text).substr(start, end - start));
  }
}

void Controller::on(Node& node, const Joined& joined) {
  World& world = worlds_.world_of(node, joined.world);
  world.joined.insert(&node);
  check_missing_init(world);
}

void Controller::on(Node& node, Fence fence) {
  World& world = worlds_.world_of(node, fence.world);
  services_.enter_fence(world, std::move(fence));
}

void Controller::on(Node& node, const RankLine& line) {
  services_.serve(worlds_.process_of(node, line.process), line.text);
}

void Controller::on(Node& node, const Output& output) {
  worlds_.process_of(node, output.process);
  if (output.stream == Stream::error && diagnosis_.note(node.name, output.bytes)) {
    return node.send(OutputTaken{output.process, output.stream, static_cast<std::uint32_t>(output.bytes.size())});
  }
  console_.write(output);
}

void Controller::on(Node& node, const InputTaken& taken) {
  input_.release(worlds_.process_of(node, taken.process).number());
}

void Controller::on(Node& node, const RankEnded& ended) {
  const Process process = worlds_.process_of(node, ended.process);
  World& world = process.world;
  if (!worlds_.note_exit(process, ended.status)) throw ProtocolError("it says that a rank has ended twice");
  log::info("{} has ended with status {}", describe_rank(world, process.rank), ended.status);
  input_.release(ended.process);
  if (const std::optional<ExitReason> failure = reason_for_exit(world, process.rank, ended); !failure) {
    if (ended.phase == Phase::running) world.left_unjoined = process.rank;
    check_missing_init(world);
  } else if (ended.phase == Phase::finalized && !world.is_abandoned) {
    // Nobody waits for it any more, and the others may have results to write.
    shutdown_.record(*failure);
  } else {
    fail_world(world, *failure);
  }
  if (!shutdown_.has_begun()) detector_.rank_ended();
  if (worlds_.running_ranks() == 0) changed_.notify();
}

void Controller::on(Node& node, const Finished& finished) {
  if (!unfinished_ || unfinished_->erase(&node) == 0) return;
  if (!finished.remark.empty()) console_.say(fmt::format("node {}: {}", node.name, finished.remark));
  changed_.notify();
}

void Controller::on(Node& node, ProfileData data) {
  const Process sender = worlds_.process_of(node, data.process);
  node.send(ProfileDataTaken{data.process});
  if (!has_reported_) profiler_.add(sender.world, sender.rank, std::move(data));
}

void Controller::on(Node& node, const ClockReading& reading) {
  node.send(ClockReading{reading.agent_ns, profiling::now_ns()});
}

// An agent warns of a rank that runs on another MPI's library, which the profiler cannot see.
bool Controller::hear_warning(std::int32_t process, const pmi::Message& line) {
  if (line.command() != "warning") return false;
  profiler_.note_unseen_rank();
  const std::string topic(line.text("topic").value_or(""));
  const bool was_asked_for = topic == "other-mpi" && context_.options.keeps_mpi;
  if (!was_asked_for && warned_topics_.insert(topic).second) {
    const Process sender = worlds_.find(process);
    console_.say(fmt::format("warning: {} {}", describe_rank(sender.world, sender.rank),
                             pmi::percent_decode(line.text("message").value_or(""))));
  }
  return true;
}

void Controller::node_lost(Node& node, const std::string& why) {
  if (!worlds_.all().front().has_started && preparation_.lost(node, why)) return;
  const bool had_finished = unfinished_ && unfinished_->erase(&node) == 0;
  if (had_finished) return;
  for (const Process& process : worlds_.processes_on(node)) {
    console_.dismiss(process.number());
    worlds_.note_exit(process, 1);
  }
  shutdown_.fail({1, why});
  changed_.notify();
}

// Like any program in a pipeline, mpiexec exits quietly when its reader has gone.
void Controller::console_broke(const std::string& place, std::error_code error) {
  constexpr int kBrokenPipeStatus = 141;
  if (place == "stdout") context_.detachment.note_write_error(error);
  if (error == std::errc::broken_pipe) return shutdown_.fail({kBrokenPipeStatus, ""});
  shutdown_.fail({1, fmt::format("cannot write to {}: {}.", place, error.message())});
}

void Controller::deadlock_found(const std::string& text, bool ends_job) {
  if (shutdown_.has_begun()) return;
  // A rank that has finalized may have left a failure on record, which would hide this one.
  if (!ends_job || shutdown_.reason()) console_.say(text);
  if (ends_job) shutdown_.fail({1, text});
}

}  // namespace tessera::manager
