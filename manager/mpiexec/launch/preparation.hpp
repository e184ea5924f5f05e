#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "manager/mpiexec/launch/layout.hpp"
#include "manager/mpiexec/launch/nodes.hpp"
#include "manager/mpiexec/launch/problems.hpp"
#include "manager/mpiexec/launch/staging.hpp"

namespace tessera::manager {

// Asks the agents what must be known before ranks start, and starts those that are missing. One question at a time.
class Preparation {
 public:
  Preparation(const JobContext& context, Route& route, Nodes& nodes, const JobSummary& job);

  void stage_with_each_world(std::vector<StagedFile> files) { staged_files_ = std::move(files); }
  bool stages() const { return !staged_files_.empty(); }

  // Only a node knows its topology. Gives its slots for each name, in lower case.
  Task<std::map<std::string, int>> count_slots(std::vector<std::string> hosts, Problems& problems);
  // Fills in the world's ranks and nodes, and has each node find the program and the folder.
  Task<> prepare(World& world, const Layout& layout, int universe_size, Problems& problems);
  // Of the world that was last prepared.
  void report_bindings(const World& world) const;

  // For good: the question under way is left unfinished, and its result means nothing.
  void cancel();
  bool is_cancelled() const { return is_cancelled_; }

  void received(Node& node, const Prepared& prepared);
  void received(Node& node, const SlotCount& count);
  void received(Node& node, const Staged& staged) { staging_.acknowledged(node, staged); }
  // Whether a question is under way, among whose problems the loss then is.
  bool lost(Node& node, const std::string& why);

 private:
  Task<> await_answers(const char* activity, Problems& problems);
  void assign_nodes(World& world, const Layout& layout);
  Task<> stage(const World& world, Problems& problems);
  Task<> prepare_nodes(const World& world, int universe_size, Problems& problems);

  JobContext context_;
  Route& route_;
  Nodes& nodes_;
  const JobSummary& job_;
  ProcessLimits limits_ = own_limits();
  std::vector<StagedFile> staged_files_;
  Staging staging_;
  bool is_cancelled_ = false;

  Problems* problems_ = nullptr;  // of the question under way
  std::int32_t preparing_ = 0;    // the world
  std::set<const Node*> awaited_;
  std::map<const Node*, Prepared> answers_;
  std::map<const Node*, int> slot_counts_;
  Condition answered_;
};

}  // namespace tessera::manager
