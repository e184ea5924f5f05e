#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manager/cluster/job_endpoint.hpp"
#include "manager/io/signals.hpp"
#include "manager/mpiexec/announcements.hpp"
#include "manager/mpiexec/clues.hpp"
#include "manager/mpiexec/console.hpp"
#include "manager/mpiexec/deadlock/watch.hpp"
#include "manager/mpiexec/launch.hpp"
#include "manager/mpiexec/names.hpp"
#include "manager/mpiexec/nodes.hpp"
#include "manager/mpiexec/observation/observatory.hpp"
#include "manager/mpiexec/spawn_request.hpp"
#include "manager/mpiexec/world.hpp"

namespace tessera::manager {

// Runs one job from mpiexec: controller.cpp starts its worlds and answers its ranks, and controller_ending.cpp
// brings it to an end.
class Controller {
 public:
  Controller(const RouteContext& context, Route& route);

  // Returns mpiexec's exit status.
  int run(std::vector<Section> sections);

 private:
  enum class Stage { running, stopping, finishing, closing };

  struct Request {
    std::vector<Section> sections;
    std::vector<Entry> entries;
    std::optional<std::int32_t> spawner;
  };

  struct Process {
    World& world;
    std::int32_t rank;

    World::Rank& placed() const { return world.ranks[static_cast<std::size_t>(rank)]; }
  };

  void launch_next();
  void start(World& world);
  void fail_world(World& world, const Failure& failure);
  void check_absence(World& world);
  void read_input();
  void read_spawn_request(const RankLine& line);

  // These throw ProtocolError for what a node has no business to speak of.
  World& world_of(const Node& node, std::int32_t id);
  Process process_of(const Node& node, std::int32_t process);
  Process find(std::int32_t process);

  void on(Node& node, const Prepared& prepared) { launch_.received(node, prepared); }
  void on(Node& node, const Staged& staged) { launch_.received(node, staged); }
  void on(Node& node, const Joined& joined);
  void on(Node& node, Fence fence);
  void on(Node& node, const RankLine& line);
  void on(Node& node, const Output& output);
  void on(Node& node, const InputTaken& taken);
  void on(Node& node, const RankEnded& ended);
  void on(Node& node, const Finished& finished);
  void on(Node& node, Observations news);
  static void on(Node& node, const ClockReading& reading) {
    node.send(ClockReading{reading.agent_ns, observation::now_ns()});
  }

  // A rank's PMI lines that its agent does not serve come to `on(RankLine)`. This sends it one.
  void tell_rank(std::int32_t process, const pmi::Message& message);

  void signalled(tessera_signal signal);
  void console_broke(const std::string& place, std::error_code error);
  void deadlock_found(const std::string& text, bool ends_job);
  void node_lost(Node& node, const std::string& why);
  // The first failure is the one reported.
  void record(const Failure& failure);
  void fail(const Failure& failure);
  void stop_at_request(const Failure& failure, tessera_signal signal);
  void stop(tessera_signal signal, double delay_seconds, double grace_seconds);
  void kill_ranks();
  void watch_for_stall();
  void check_end();
  void close();
  void report();

  RouteContext context_;
  Signals signals_;
  JobSummary job_;
  Nodes nodes_;
  Launch launch_;
  Console console_;
  Names names_;
  Announcements announcements_{[this](std::int32_t process, const pmi::Message& line) { tell_rank(process, line); }};
  Clues clues_;
  Observatory observatory_;
  std::optional<JobEndpoint> endpoint_;

  std::map<std::int32_t, SpawnRequest> spawn_requests_;  // unfinished, by process
  std::deque<Request> requests_;
  std::deque<World> worlds_;
  std::size_t running_ranks_ = 0;
  deadlock::Watch waits_;

  Stage stage_ = Stage::running;
  std::optional<Failure> failure_;
  bool was_asked_to_stop_ = false;
  bool has_reported_ = false;
  std::set<const Node*> unfinished_;
  Timer timeout_;
  Timer ending_;
  Timer stall_;
  Timer suspension_;
};

}  // namespace tessera::manager
