// What the user has asked of each node's agent about processors and memory. All of it travels in messages.
#pragma once

#include <cstdint>
#include <vector>

namespace tessera::manager {

// The kinds of object in a node's topology, from the smallest.
enum class Unit : std::uint8_t { unspecified, none, hwthread, core, l1cache, l2cache, l3cache, numa, socket, node };

struct MemoryPolicy {
  enum class Kind : std::uint8_t { unspecified, first_touch, bind, interleave };

  Kind kind = Kind::unspecified;
  std::vector<std::uint32_t> numa_nodes;  // none: all
};

struct BindingPolicy {
  Unit bind_to = Unit::unspecified;
  Unit map_by = Unit::unspecified;
  Unit rank_by = Unit::unspecified;
  std::int32_t ranks_per_object = 0;  // of map_by; 0: ranks are dealt out one at a time

  Unit cpu = Unit::core;               // what the next two count
  std::int32_t cpus_per_rank = 0;      // 0: OMP_NUM_THREADS, or 1
  std::vector<std::uint32_t> cpu_set;  // among those that the agent may use; none: all

  std::vector<std::vector<std::uint32_t>> explicit_processors;  // of each rank in turn, by the system's numbers
  MemoryPolicy memory;
};

}  // namespace tessera::manager
