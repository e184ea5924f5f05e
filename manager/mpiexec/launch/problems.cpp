#include "manager/mpiexec/launch/problems.hpp"

#include <fmt/format.h>

#include "support/text.hpp"

namespace tessera::manager {

void Problems::add_unreachable(const std::vector<NodeFault>& faults) {
  for (const NodeFault& node : faults) {
    faults_.emplace(node.host, node.fault);
    unreachable_.push_back(node.error);
    statuses_.insert(1);
  }
}

void Problems::add(const Node& node, const Problem& problem) {
  faults_.emplace(node.name, problem.text);
  nodes_by_text_[problem.text].insert(node.name);
  statuses_.insert(problem.status);
}

void Problems::add(const Problems& others) {
  faults_.insert(others.faults_.begin(), others.faults_.end());
  unreachable_.insert(unreachable_.end(), others.unreachable_.begin(), others.unreachable_.end());
  for (const auto& [text, names] : others.nodes_by_text_) nodes_by_text_[text].insert(names.begin(), names.end());
  statuses_.insert(others.statuses_.begin(), others.statuses_.end());
}

std::optional<ExitReason> Problems::summary() const {
  if (empty()) return std::nullopt;
  std::vector<std::string> lines = unreachable_;
  for (const auto& [text, names] : nodes_by_text_)
    lines.push_back(
        fmt::format("node{} {}: {}", names.size() > 1 ? "s" : "", join({names.begin(), names.end()}, ", "), text));
  return ExitReason{statuses_.size() == 1 ? *statuses_.begin() : 1, join(lines, "\n")};
}

}  // namespace tessera::manager
