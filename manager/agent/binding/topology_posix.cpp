#include <hwloc.h>
#include <sched.h>

#include <array>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <stdexcept>

#include "manager/agent/binding/topology.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kMostProcessors = 8192;

using Topology = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;

Topology load_sockets_and_cores() {
  // hwloc's plugins look for devices, and loading them takes longer than a whole small job.
  ::setenv("HWLOC_PLUGINS_PATH", "", 1);
  hwloc_topology_t made = nullptr;
  if (hwloc_topology_init(&made) != 0) throw std::bad_alloc();
  Topology topology(made, hwloc_topology_destroy);
  hwloc_topology_set_all_types_filter(made, HWLOC_TYPE_FILTER_KEEP_NONE);
  hwloc_topology_set_type_filter(made, HWLOC_OBJ_PACKAGE, HWLOC_TYPE_FILTER_KEEP_ALL);
  hwloc_topology_set_type_filter(made, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
  // That part moves this process to each processor in turn, and only adds names and caches.
  hwloc_topology_set_components(made, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  if (hwloc_topology_load(made) != 0) throw std::runtime_error("hwloc cannot find this node's cores");
  return topology;
}

}  // namespace

Processors allowed_processors() {
  std::array<cpu_set_t, kMostProcessors / CPU_SETSIZE> mask{};
  ::sched_getaffinity(0, sizeof mask, mask.data());
  Processors allowed;
  for (std::uint32_t cpu = 0; cpu < kMostProcessors; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) allowed.push_back(cpu);
  }
  return allowed;
}

bool cores_may_have_threads() { return std::ifstream("/sys/devices/system/cpu/smt/active").get() != '0'; }

std::vector<Core> scan_cores() {
  const Topology topology = load_sockets_and_cores();
  const Processors allowed = allowed_processors();
  const int depth = hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE);
  std::vector<Core> cores;
  for (hwloc_obj_t found = nullptr; (found = hwloc_get_next_obj_by_depth(topology.get(), depth, found)) != nullptr;) {
    const hwloc_obj* socket = hwloc_get_ancestor_obj_by_type(topology.get(), HWLOC_OBJ_PACKAGE, found);
    Core core{.socket = socket != nullptr ? static_cast<int>(socket->logical_index) : 0};
    for (const std::uint32_t cpu : allowed) {
      if (hwloc_bitmap_isset(found->cpuset, cpu) != 0) core.threads.push_back(cpu);
    }
    if (!core.threads.empty()) cores.push_back(std::move(core));
  }
  return cores;
}

}  // namespace tessera::manager
