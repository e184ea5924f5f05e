#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manager/mpiexec/placement.hpp"
#include "manager/mpiexec/staging.hpp"
#include "manager/mpiexec/world.hpp"

namespace tessera::manager {

// Takes worlds, one at a time, to where they can start: placed, with an agent on each node that has found the program
// and the folder. Whatever is wrong on any node is reported together.
class Launch {
 public:
  using Done = std::function<void(std::optional<Failure>)>;

  Launch(const RouteContext& context, Route& route, Nodes& nodes, JobSummary& job);

  // Fills in the world's ranks and nodes. `done` comes from the loop.
  void prepare(World& world, Done done);
  // `done` will not come, and nothing more is sent.
  void cancel();
  bool is_busy() const { return world_ != nullptr; }

  void received(Node& node, const Prepared& prepared);
  void received(Node& node, const Staged& staged);

 private:
  void find_job_hosts();
  void place();
  void connected();
  void stage();
  void send_plans();
  void report_silent_nodes();
  void add_problem(const Node& node, const Problem& problem);
  void conclude();
  std::optional<Failure> failure() const;

  RouteContext context_;
  Route& route_;
  Nodes& nodes_;
  JobSummary& job_;
  ProcessLimits limits_ = own_limits();
  std::optional<Placer> job_placer_;  // spawned worlds go on where the last one stopped
  bool job_hosts_give_size_ = false;
  std::vector<StagedFile> staged_files_;

  World* world_ = nullptr;
  Done done_;
  std::vector<std::string> host_of_rank_;
  std::vector<std::string> unreachable_;
  std::map<std::string, std::vector<std::string>> nodes_by_problem_;
  std::set<int> problem_statuses_;
  std::optional<Staging> staging_;
  std::set<const Node*> awaited_;
  Timer timer_;
};

}  // namespace tessera::manager
