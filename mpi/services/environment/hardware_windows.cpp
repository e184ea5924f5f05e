#include <algorithm>
#include <vector>

#include "mpi/services/environment/hardware.hpp"
#include "support/os/processor_groups_windows.hpp"

namespace tessera::mpi {
namespace {

std::vector<Processors> instances_of(Resource resource) {
  if (resource == Resource::package) return processors_of_each(RelationProcessorPackage);
  if (resource == Resource::numa_node) return processors_of_each(RelationNumaNode);
  if (resource == Resource::core) return processors_of_each(RelationProcessorCore);
  return processors_of_each(RelationCache, resource == Resource::l1_cache ? 1 : resource == Resource::l2_cache ? 2 : 3);
}

}  // namespace

// An instance goes by its first processor, whose number counts through all groups.
std::optional<std::int64_t> enclosing_instance(Resource resource) {
  if (resource == Resource::machine) return 0;
  const Processors allowed = allowed_processors();
  if (allowed.empty()) return std::nullopt;
  if (resource == Resource::hardware_thread) return allowed.size() == 1 ? std::optional(allowed.front()) : std::nullopt;
  for (Processors& instance : instances_of(resource)) {
    std::ranges::sort(instance);
    if (std::ranges::includes(instance, allowed)) return instance.front();
  }
  return std::nullopt;
}

}  // namespace tessera::mpi
