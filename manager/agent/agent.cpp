#include "manager/agent/agent.hpp"

#include <fmt/format.h>

#include <exception>
#include <map>
#include <optional>
#include <utility>
#include <variant>

#include "core/config/settings_file.hpp"
#include "core/log/log.hpp"
#include "manager/agent/heartbeat_relay.hpp"
#include "manager/agent/local_world.hpp"
#include "manager/cluster/agent_stream.hpp"
#include "manager/cluster/client.hpp"
#include "manager/io/pipes.hpp"
#include "manager/io/signals.hpp"
#include "manager/os/power.hpp"
#include "manager/protocol/agent_contract.hpp"
#include "manager/protocol/link.hpp"
#include "manager/protocol/slurm_variables.hpp"
#include "support/os/installation.hpp"

namespace tessera::manager {
namespace {

// How long what the ranks left behind, such as a tee, may go on writing their output.
constexpr double kLingerSeconds = 1;
constexpr double kLingerAfterFailureSeconds = 0.2;

// The way to the controller.
struct Uplink {
  std::unique_ptr<FrameStream> frames;
  std::optional<Streams> streams;  // these two only under ssh or srun
  std::shared_ptr<Channel> pipes;
};

Task<> await_controller(EventLoop& loop, TcpOptions options, std::optional<Munge> munge, Uplink& uplink) {
  uplink.streams.emplace(Streams::at_own_port(loop, options));
  uplink.pipes = std::make_shared<Channel>(loop, stream_over(loop, standard_input_pipe(), standard_output_pipe()));
  uplink.pipes->expect_heartbeats(0);
  try {
    uplink.frames = co_await accept_agent_stream(*uplink.streams, uplink.pipes, std::move(munge));
  } catch (const PeerError& fault) {
    log::debug("mpiexec {}", fault.what());  // it has gone, or reports the same fault
  }
}

class Agent {
 public:
  Agent(EventLoop& loop, Settings& settings, Uplink& uplink)
      : supervisor_(loop, settings),
        signals_(loop, [this](tessera_signal signal) { signalled(signal); }),
        link_(loop, std::move(uplink.frames)),
        pipes_(uplink.pipes),
        recorder_(loop, [this](const ToController& message) { context_.tell_controller(message); }),
        lone_programs_(loop, [this] { return is_any_rank_awaited(); }),
        context_{loop,
                 supervisor_,
                 recorder_,
                 lone_programs_,
                 [this](const ToController& message) { link_.send(frame_for_controller(message)); },
                 [this] { context_.loop.post([this] { drop_done_worlds(); }); }},
        linger_(loop) {
    link_.listen([this](const Frame& frame) { receive(frame); }, [&loop](const std::string&) { loop.stop(); });
  }

 private:
  void receive(const Frame& frame) {
    std::visit([this](auto&& message) { on(std::forward<decltype(message)>(message)); }, read_for_agent(frame));
  }

  void signalled(tessera_signal signal) {
    if (signal <= TESSERA_SIGNAL_QUIT) context_.loop.stop();
  }

  template <class Action>
  void for_each_rank(Action action) {
    for (auto& [id, world] : worlds_) {
      for (auto& [process, rank] : world.ranks()) action(rank);
    }
  }

  bool is_any_rank_awaited() {
    bool is_any = false;
    for_each_rank([&is_any](const Rank& rank) { is_any = is_any || rank.is_awaited(); });
    return is_any;
  }

  // Null once it is done.
  Rank* find_rank(std::int32_t process) {
    for (auto& [id, world] : worlds_) {
      if (const auto rank = world.ranks().find(process); rank != world.ranks().end()) return &rank->second;
    }
    return nullptr;
  }

  void on(Prepare plan) {
    const std::int32_t id = plan.world;
    if (plan.protocol != kJobProtocol) {
      const std::string text = fmt::format("it has Tessera {}, which cannot work with mpiexec's version.", version());
      return context_.tell_controller(Prepared{id, {{1, text}}});
    }
    adopt_limits(plan.limits);
    context_.output_is_terminal = plan.output_is_terminal;
    if (!plan.is_controllers_machine) erase_slurm_node_variables(plan.environment);
    int running = 0;
    for_each_rank([&running](const Rank& rank) { running += rank.is_running() ? 1 : 0; });
    std::vector<Problem> unmapped;
    for (const Drive& drive : plan.drives) {
      const std::optional<std::string> fault = drives_.connect(drive);
      if (fault && drive.is_required) return context_.tell_controller(Prepared{id, {{1, *fault}}});
      if (fault) unmapped.push_back({1, *fault});
    }
    LocalWorld& world = worlds_.try_emplace(id, context_, std::move(plan)).first->second;
    try {
      Prepared prepared = world.prepare(stage_, running);
      // A drive that nobody asked for matters only as the likely reason for something else.
      if (!prepared.problems.empty())
        prepared.problems.insert(prepared.problems.end(), unmapped.begin(), unmapped.end());
      context_.tell_controller(std::move(prepared));
    } catch (const std::exception& error) {
      context_.tell_controller(Prepared{id, {{1, error.what()}}});
    }
  }

  void on(const CountSlots& request) const {
    SlotCount count;
    try {
      count.slots = count_slots(request.binding, Machine());
    } catch (const std::runtime_error& error) {
      log::debug("{}", error.what());  // Prepare meets the same fault, and reports it
    }
    context_.tell_controller(count);
  }

  void on(const PreparePiece& piece) {
    if (std::optional<Prepare> plan = assembler_.add(piece)) on(std::move(*plan));
  }

  void on(const Start& start) {
    const auto world = worlds_.find(start.world);
    if (world == worlds_.end()) return;
    if (!start.cancelled) {
      world->second.start();
      lone_programs_.start_looking();
    } else if (!world->second.has_started()) {
      worlds_.erase(world);
    }
  }

  void on(Fence fence) {
    if (const auto world = worlds_.find(fence.world); world != worlds_.end())
      world->second.fence_reached(std::move(fence));
  }

  void on(const RankLine& line) {
    if (Rank* rank = find_rank(line.process)) rank->send_line(line.text + '\n');
  }

  void on(const OutputTaken& taken) {
    if (Rank* rank = find_rank(taken.process)) rank->output_taken(taken.stream, taken.count);
  }

  void on(const Input& input) {
    if (Rank* rank = find_rank(input.process)) rank->give_input(input.bytes);
  }

  void on(const Signal& order) {
    if (order.signal < TESSERA_SIGNAL_KILL || order.signal > TESSERA_SIGNAL_RESUME) return;
    for (auto& [id, world] : worlds_) {
      if (order.world != Signal::kEveryWorld && order.world != id) continue;
      for (auto& [process, rank] : world.ranks()) rank.signal(static_cast<tessera_signal>(order.signal));
    }
  }

  void on(const StagePiece& piece) {
    try {
      stage_.store(piece);
      context_.tell_controller(Staged{});
    } catch (const std::exception& error) {
      context_.tell_controller(Staged{error.what()});
    }
  }

  void on(const ExpectHeartbeats& order) {
    if (pipes_) pipes_->expect_heartbeats(order.timeout_seconds);
  }

  void on(const ProfileDataTaken& taken) { recorder_.on(taken); }
  void on(const ClockReading& reading) { recorder_.on(reading); }

  void on(const Finish& finish) {
    std::erase_if(worlds_, [](const auto& world) { return !world.second.has_started(); });
    linger_.start(finish.after_failure ? kLingerAfterFailureSeconds : kLingerSeconds, [this] { end_stragglers(); });
    drop_done_worlds();
  }

  void end_stragglers() {
    supervisor_.sweep();
    for_each_rank([](Rank& rank) { rank.end_silent_streams(); });
    linger_.start(kLingerSeconds, [this] { end_stragglers(); });
  }

  void drop_done_worlds() {
    std::erase_if(worlds_, [](const auto& world) { return world.second.is_done(); });
    if (!linger_.running() || !worlds_.empty()) return;
    linger_.cancel();
    supervisor_.sweep();
    const std::string kept = stage_.clear();
    context_.tell_controller(Finished{kept.empty() ? "" : fmt::format("the files that the job wrote are in {}", kept)});
  }

  Handle awake_ = keep_machine_awake();
  Stage stage_;  // before the supervisor, so that it outlasts the ranks
  ConnectedDrives drives_{real_drive_system()};
  ProcessSupervisor supervisor_;
  Signals signals_;
  Link link_;
  std::shared_ptr<Channel> pipes_;
  PrepareAssembler assembler_;
  Recorder recorder_;
  LonePrograms lone_programs_;
  AgentContext context_;
  std::map<std::int32_t, LocalWorld> worlds_;
  Timer linger_;  // runs from Finish to Finished
};

}  // namespace

int run_agent(const std::vector<std::string>& arguments) {
  const std::string mode = arguments.empty() ? "" : arguments.front();
  if (mode == kStandInArgument) set_own_variable(kStandInVariable, arguments.back());
  reserve_standard_streams();
  log::set_name("tessera-agent on " + host_name());
  try {
    EventLoop loop;
    if (mode == kHeartbeatsArgument) {
      relay_heartbeats(loop);
      return 0;
    }
    Settings settings = Settings::load();
    Uplink uplink;
    if (mode == kAnnounceArgument) {
      std::optional<Munge> munge;
      if (arguments.size() == 3) munge = Munge{arguments[1], arguments[2]};
      if (write_standard(Stream::output, kAnnouncement)) return 1;
      run_to_end(loop, await_controller(loop, tcp_options(settings), std::move(munge), uplink));
      if (!uplink.frames) return 1;
    } else {
      uplink.frames = frames_over_pipes(loop, standard_input_pipe(), standard_output_pipe());
    }
    Agent agent(loop, settings, uplink);
    loop.run();
    return 0;
  } catch (const std::exception& error) {
    log::error("{}", error.what());
    return 1;
  }
}

}  // namespace tessera::manager
