#include <tessera/windows.hpp>

#include <stdexcept>

#include "manager/agent/binding/topology.hpp"
#include "support/os/processor_groups_windows.hpp"

namespace tessera::manager {

Topology scan_topology(bool with_caches) {
  const Processors allowed = allowed_processors();
  Topology topology;
  topology.objects[Unit::node].push_back(allowed);
  topology.objects[Unit::socket] = processors_of_each(RelationProcessorPackage);
  topology.objects[Unit::numa] = processors_of_each(RelationNumaNode);
  topology.objects[Unit::core] = processors_of_each(RelationProcessorCore);
  // Windows numbers a core's threads one after the other.
  for (const std::uint32_t thread : allowed) topology.objects[Unit::hwthread].push_back({thread});
  if (with_caches) {
    int level = 0;
    for (const Unit cache : {Unit::l1cache, Unit::l2cache, Unit::l3cache})
      topology.objects[cache] = processors_of_each(RelationCache, ++level);
  }
  topology.restrict_to(allowed);
  return topology;
}

void adopt_memory_policy(const MemoryPolicy& policy) {
  if (policy.kind == MemoryPolicy::Kind::bind || policy.kind == MemoryPolicy::Kind::interleave)
    throw std::runtime_error("Windows cannot bind or interleave a process's memory, as -membind asks.");
}

}  // namespace tessera::manager
