#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manager/mpiexec/diagnostics/exit_reason.hpp"
#include "manager/mpiexec/launch/layout.hpp"
#include "manager/mpiexec/launch/nodes.hpp"
#include "manager/mpiexec/launch/staging.hpp"

namespace tessera::manager {

// Takes worlds, one at a time, to where they can start: placed, with an agent on each node that has found the program
// and the folder. Whatever is wrong on any node is reported together.
class Launch {
 public:
  Launch(const JobContext& context, Route& route, Nodes& nodes, JobSummary& job);

  // Fills in the world's ranks and nodes. Gives the reason if it cannot start, and throws ConfigError for a request
  // that no node is to blame for.
  Task<std::optional<ExitReason>> prepare(World& world);
  // For good: `prepare` skips its remaining steps, and its result means nothing.
  void cancel();

  void received(Node& node, const Prepared& prepared);
  void received(Node& node, const SlotCount& count);
  void received(Node& node, const Staged& staged) { staging_.acknowledged(node, staged); }

 private:
  // The faults of all nodes.
  class Problems {
   public:
    void add_unreachable(const std::vector<std::string>& errors);
    void add(const Node& node, const Problem& problem);
    bool empty() const { return unreachable_.empty() && nodes_by_text_.empty(); }
    std::optional<ExitReason> summary() const;

   private:
    std::vector<std::string> unreachable_;
    std::map<std::string, std::set<std::string>> nodes_by_text_;
    std::set<int> statuses_;
  };

  Task<> find_hosts(World& world, Problems& problems);
  Task<std::vector<Host>> list_job_hosts(const World& world);
  Task<> count_slots(std::vector<Host*> hosts, Problems& problems);
  Task<> await_answers(const char* activity, Problems& problems);
  void assign_nodes(World& world, const Layout& layout);
  Task<> stage(const World& world, Problems& problems);
  Task<> prepare_nodes(const World& world, Problems& problems);
  void report_bindings(const World& world) const;

  JobContext context_;
  Route& route_;
  Nodes& nodes_;
  JobSummary& job_;
  ProcessLimits limits_ = own_limits();
  std::optional<JobHosts> job_hosts_;
  std::vector<StagedFile> staged_files_;
  Staging staging_;
  bool is_cancelled_ = false;

  std::int32_t preparing_ = 0;  // the world
  std::set<const Node*> awaited_;
  std::map<const Node*, Prepared> answers_;
  std::map<const Node*, int> slot_counts_;
  Condition answered_;
};

}  // namespace tessera::manager
