#include "manager/agent/binding/topology.hpp"

#include <algorithm>

namespace tessera::manager {

const std::vector<Processors>& Topology::of(Unit unit) const {
  if (const auto found = objects.find(unit); found != objects.end() && !found->second.empty()) return found->second;
  switch (unit) {
    case Unit::core:
      return objects.at(Unit::hwthread);
    case Unit::l1cache:
    case Unit::l2cache:
      return of(Unit::core);
    case Unit::l3cache:
    case Unit::numa:
      return of(Unit::socket);
    default:
      return objects.at(Unit::node);
  }
}

void Topology::restrict_to(const Processors& kept) {
  for (auto& entry : objects) {
    std::vector<Processors>& list = entry.second;
    for (Processors& object : list)
      std::erase_if(object, [&kept](std::uint32_t processor) { return !std::ranges::binary_search(kept, processor); });
    std::erase(list, Processors());
    // Two kinds of memory beside the same cores are two NUMA nodes.
    list.erase(std::unique(list.begin(), list.end()), list.end());
  }
}

}  // namespace tessera::manager
