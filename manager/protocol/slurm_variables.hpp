#pragma once

#include <string_view>
#include <vector>

#include "support/os/environment.hpp"

// The variables to which Slurm gives another value on each node of an allocation.
namespace tessera::manager {

// Whether Slurm sets it on a node, given the chance.
bool is_slurm_node_variable(std::string_view name);

// Takes out those that Slurm has set for the node that the environment comes from. Where Slurm hands out no GPUs, a
// choice of devices is the user's own, and stays.
void erase_slurm_node_variables(std::vector<Variable>& environment);

}  // namespace tessera::manager
