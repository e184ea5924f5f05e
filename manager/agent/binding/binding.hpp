#pragma once

#include <functional>
#include <string>
#include <vector>

#include "manager/agent/binding/topology.hpp"

// Ranks are mapped to a node's objects, take CPUs there, are put in order, and are bound to what holds their CPUs.
namespace tessera::manager {

// The two functions are slow, and are called only if the answer depends on them.
struct Machine {
  Processors allowed = allowed_processors();
  std::function<int(const Processors&)> count_cores = tessera::count_cores;
  std::function<Topology(bool with_caches)> scan = scan_topology;
};

struct Bindings {
  std::vector<Processors> of_rank;  // none for a rank that is not bound
  bool are_for_this_machine = true;

  // "bound to processors 0-3,8", or "not bound".
  std::string describe(std::size_t rank) const;
};

// `threads` is what each rank's OMP_NUM_THREADS asks for. More ranks than CPUs wrap around. Throws
// std::runtime_error if the policy names a CPU that is not there.
Bindings bind_ranks(const BindingPolicy& policy, std::vector<int> threads, const Machine& machine);

// How many ranks fill the node under that policy. Throws as above.
int count_slots(const BindingPolicy& policy, const Machine& machine);

}  // namespace tessera::manager
