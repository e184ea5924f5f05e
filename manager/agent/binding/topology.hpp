#pragma once

#include <map>
#include <vector>

#include "manager/protocol/binding_policy.hpp"
#include "support/os/cores.hpp"

namespace tessera::manager {

// The part of a node that this process may use.
struct Topology {
  // The processors of each object of that kind, neighbours together. Where the node has no such objects, those of the
  // kind that stands in: cores for a small cache, and sockets for a large one or for NUMA nodes.
  const std::vector<Processors>& of(Unit unit) const;
  // Drops all other processors, and the objects that are then empty.
  void restrict_to(const Processors& kept);

  std::map<Unit, std::vector<Processors>> objects;  // always with hwthread and node
  bool is_this_machine = true;                      // and not one that HWLOC_SYNTHETIC describes
};

// It takes milliseconds, and more with the caches. Throws std::runtime_error.
Topology scan_topology(bool with_caches);

// For this thread, and so for the ranks that it starts. Throws std::runtime_error.
void adopt_memory_policy(const MemoryPolicy& policy);

}  // namespace tessera::manager
