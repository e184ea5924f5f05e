#include "manager/cluster/skipped_nodes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/log/log.hpp"
#include "support/host_ranges.hpp"
#include "support/printable.hpp"
#include "support/text.hpp"

namespace tessera::manager {

std::string gist_of(const std::string& fault) {
  std::string gist = printable(fault.substr(0, fault.find('\n')));
  if (gist.ends_with('.')) gist.pop_back();
  return gist;
}

std::string list_by_fault(const std::vector<NodeFault>& nodes) {
  using Group = std::pair<std::string, std::vector<std::string>>;
  std::vector<Group> groups;
  for (const NodeFault& node : nodes) {
    const std::string gist = gist_of(node.fault);
    auto group = std::ranges::find(groups, gist, &Group::first);
    if (group == groups.end()) group = groups.insert(group, {gist, {}});
    group->second.push_back(node.host);
  }
  std::vector<std::string> parts;
  parts.reserve(groups.size());
  for (const Group& group : groups)
    parts.push_back(fmt::format("{} ({})", compress_host_names(group.second), group.first));
  return join(parts, ", ");
}

void warn_of_skipped(const std::vector<NodeFault>& nodes) {
  if (!nodes.empty()) log::warning("skipping {}.", list_by_fault(nodes));
}

}  // namespace tessera::manager
