#pragma once

#include <deque>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manager/mpiexec/console/console.hpp"
#include "manager/mpiexec/console/input.hpp"
#include "manager/mpiexec/diagnostics/deadlock/detector.hpp"
#include "manager/mpiexec/diagnostics/profiling/profiler.hpp"
#include "manager/mpiexec/diagnostics/startup_diagnosis.hpp"
#include "manager/mpiexec/launch/launch.hpp"
#include "manager/mpiexec/launch/nodes.hpp"
#include "manager/mpiexec/pmi/job_services.hpp"
#include "manager/mpiexec/shutdown.hpp"
#include "manager/mpiexec/world.hpp"

namespace tessera::manager {

// Runs one job from start to end, and hands each message of its agents to the part that it concerns.
class Controller {
 public:
  Controller(const JobContext& context, Route& route);

  // Returns mpiexec's exit status.
  int run(std::vector<Section> sections);

 private:
  Task<> run_job();
  Task<> launch_worlds();
  Task<> finish_agents();
  void request_world(WorldRequest request);
  std::optional<ExitReason> open_console(const World& world);
  void killed(const std::string& asker);
  void fail_world(World& world, const ExitReason& reason);
  void check_missing_init(World& world);
  void report();

  void on(Node& node, const Prepared& prepared) { preparation_.received(node, prepared); }
  void on(Node& node, const SlotCount& count) { preparation_.received(node, count); }
  void on(Node& node, const Staged& staged) { preparation_.received(node, staged); }
  void on(Node& node, const Joined& joined);
  void on(Node& node, Fence fence);
  void on(Node& node, const RankLine& line);
  void on(Node& node, const Output& output);
  void on(Node& node, const InputTaken& taken);
  void on(Node& node, const RankEnded& ended);
  void on(Node& node, const Finished& finished);
  void on(Node& node, ProfileData data);
  static void on(Node& node, const ClockReading& reading);

  bool hear_warning(std::int32_t process, const pmi::Message& line);
  void node_lost(Node& node, const std::string& why);
  void console_broke(const std::string& place, std::error_code error);
  void deadlock_found(const std::string& text, bool ends_job);

  JobContext context_;
  Worlds worlds_;
  Nodes nodes_;
  JobStatus status_;
  Preparation preparation_;
  Launch launch_;
  Console console_;
  InputForwarder input_;
  Shutdown shutdown_;
  JobServices services_;
  StartupDiagnosis diagnosis_;
  Profiler profiler_;
  deadlock::Detector detector_;

  std::deque<WorldRequest> requests_;                // the first stays here until its world has started or failed
  std::optional<std::set<const Node*>> unfinished_;  // once Finish has been sent
  std::set<std::string> warned_topics_;
  bool has_reported_ = false;
  Condition changed_;
};

}  // namespace tessera::manager
