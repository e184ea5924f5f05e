#include <fmt/format.h>
#include <hwloc.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "manager/agent/binding/topology.hpp"

namespace tessera::manager {
namespace {

using HwlocTopology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using HwlocBitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

constexpr auto kHwlocTypes = std::to_array<std::pair<Unit, hwloc_obj_type_t>>({{Unit::hwthread, HWLOC_OBJ_PU},
                                                                               {Unit::core, HWLOC_OBJ_CORE},
                                                                               {Unit::l1cache, HWLOC_OBJ_L1CACHE},
                                                                               {Unit::l2cache, HWLOC_OBJ_L2CACHE},
                                                                               {Unit::l3cache, HWLOC_OBJ_L3CACHE},
                                                                               {Unit::numa, HWLOC_OBJ_NUMANODE},
                                                                               {Unit::socket, HWLOC_OBJ_PACKAGE},
                                                                               {Unit::node, HWLOC_OBJ_MACHINE}});

HwlocTopology load_topology(bool with_caches) {
  // hwloc's plugins look for devices, and loading them takes longer than a whole small job.
  ::setenv("HWLOC_PLUGINS_PATH", "", 1);
  hwloc_topology_t made = nullptr;
  if (hwloc_topology_init(&made) != 0) throw std::bad_alloc();
  HwlocTopology topology(made, hwloc_topology_destroy);
  hwloc_topology_set_all_types_filter(made, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const auto& [unit, type] : kHwlocTypes) {
    if (with_caches || hwloc_obj_type_is_cache(type) == 0)
      hwloc_topology_set_type_filter(made, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  // Without its group, a NUMA node that is smaller than a socket would seem to have all the socket's cores.
  hwloc_topology_set_type_filter(made, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  // That component moves this process to each processor in turn, and adds nothing that Linux does not tell.
  hwloc_topology_set_components(made, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(made) != 0) throw std::runtime_error("hwloc cannot find this node's cores.");
  return topology;
}

Processors processors_in(hwloc_const_bitmap_t set) {
  Processors processors;
  for (int cpu = hwloc_bitmap_first(set); cpu >= 0; cpu = hwloc_bitmap_next(set, cpu))
    processors.push_back(static_cast<std::uint32_t>(cpu));
  return processors;
}

}  // namespace

Topology scan_topology(bool with_caches) {
  const HwlocTopology loaded = load_topology(with_caches);
  Topology topology;
  topology.is_this_machine = hwloc_topology_is_thissystem(loaded.get()) != 0;
  for (const auto& [unit, type] : kHwlocTypes) {
    for (hwloc_obj_t object = nullptr; (object = hwloc_get_next_obj_by_type(loaded.get(), type, object)) != nullptr;)
      topology.objects[unit].push_back(processors_in(object->cpuset));
  }
  topology.restrict_to(topology.is_this_machine ? allowed_processors()
                                                : processors_in(hwloc_topology_get_topology_cpuset(loaded.get())));
  return topology;
}

void adopt_memory_policy(const MemoryPolicy& policy) {
  using Kind = MemoryPolicy::Kind;
  if (policy.kind == Kind::unspecified) return;
  const HwlocTopology topology = load_topology(false);
  const hwloc_const_nodeset_t all = hwloc_topology_get_topology_nodeset(topology.get());
  const HwlocBitmap nodes(policy.numa_nodes.empty() ? hwloc_bitmap_dup(all) : hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (const std::uint32_t node : policy.numa_nodes) {
    if (hwloc_bitmap_isset(all, node) == 0)
      throw std::runtime_error(fmt::format("-membind names NUMA node {}, which this job does not have here.", node));
    hwloc_bitmap_set(nodes.get(), node);
  }
  const hwloc_membind_policy_t how = policy.kind == Kind::bind         ? HWLOC_MEMBIND_BIND
                                     : policy.kind == Kind::interleave ? HWLOC_MEMBIND_INTERLEAVE
                                                                       : HWLOC_MEMBIND_DEFAULT;
  if (hwloc_set_membind(topology.get(), nodes.get(), how,
                        HWLOC_MEMBIND_BYNODESET | HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_STRICT) != 0)
    throw std::runtime_error(fmt::format("-membind was refused: {}.", std::generic_category().message(errno)));
}

}  // namespace tessera::manager
