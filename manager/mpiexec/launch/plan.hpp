#pragma once

#include <functional>

#include "manager/mpiexec/launch/nodes.hpp"
#include "manager/mpiexec/world.hpp"

// A plan is the Prepare message: all that an agent must know to start its ranks of a world.
namespace tessera::manager {

// What is the same for all nodes of a world that has been placed.
Prepare common_plan(const JobContext& context, const World& world, const Nodes& nodes, const JobSummary& job);

// Completes the plan for each of the world's nodes in turn, and passes it to `send`.
void for_each_node_plan(Prepare plan, const World& world, const Nodes& nodes, const Route& route,
                        const std::function<void(const Node&, const Prepare&)>& send);

}  // namespace tessera::manager
