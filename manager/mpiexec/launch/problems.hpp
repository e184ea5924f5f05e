#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "manager/cluster/skipped_nodes.hpp"
#include "manager/mpiexec/diagnostics/exit_reason.hpp"

namespace tessera::manager {

// What keeps a world from starting, on all its nodes.
class Problems {
 public:
  void add_unreachable(const std::vector<NodeFault>& faults);
  void add(const Node& node, const Problem& problem);
  void add(const Problems& others);

  bool empty() const { return faults_.empty(); }
  // Each host's first.
  const std::map<std::string, std::string>& faults() const { return faults_; }
  std::optional<ExitReason> summary() const;

 private:
  std::map<std::string, std::string> faults_;
  std::vector<std::string> unreachable_;
  std::map<std::string, std::set<std::string>> nodes_by_text_;
  std::set<int> statuses_;
};

}  // namespace tessera::manager
