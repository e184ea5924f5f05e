#pragma once

#include <functional>
#include <string>
#include <vector>

#include "manager/agent/binding/topology.hpp"
#include "manager/protocol/job_messages.hpp"

namespace tessera::manager {

struct Machine {
  Processors allowed;
  bool may_have_threads = false;
  std::function<std::vector<Core>()> scan;  // called only if the answer depends on it
};

// The processors of each of a node's ranks, none meaning unbound. `threads` is what each rank's OMP_NUM_THREADS asks
// for. More ranks than cores wrap around.
std::vector<Processors> bind_ranks(const BindingPolicy& policy, std::vector<int> threads, const Machine& machine);

// "bound to processors 0-3,8", or "not bound".
std::string describe_binding(const Processors& processors);

}  // namespace tessera::manager
