#include "manager/protocol/slurm_variables.hpp"

#include <algorithm>
#include <array>

namespace tessera::manager {
namespace {

constexpr auto kPlacePrefixes = std::to_array<std::string_view>(
    {"SLURMD_NODENAME", "SLURM_CPUS_ON_NODE", "SLURM_CPU_BIND", "SLURM_GTIDS", "SLURM_LOCALID", "SLURM_NODEID",
     "SLURM_PROCID", "SLURM_TASK_PID", "SLURM_TOPOLOGY_ADDR"});

constexpr auto kGpuGrants = std::to_array<std::string_view>(
    {"SLURM_GPUS_ON_NODE", "SLURM_JOB_GPUS", "SLURM_SHARDS_ON_NODE", "SLURM_STEP_GPUS"});

constexpr auto kDeviceChoices =
    std::to_array<std::string_view>({"CUDA_MPS_ACTIVE_THREAD_PERCENTAGE", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL",
                                     "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK"});

bool tells_place(std::string_view name) {
  return std::ranges::any_of(kPlacePrefixes, [name](std::string_view prefix) { return name.starts_with(prefix); });
}

bool grants_gpus(std::string_view name) { return std::ranges::count(kGpuGrants, name) != 0; }

}  // namespace

bool is_slurm_node_variable(std::string_view name) {
  return tells_place(name) || grants_gpus(name) || std::ranges::count(kDeviceChoices, name) != 0;
}

void erase_slurm_node_variables(std::vector<Variable>& environment) {
  const bool has_gpus = std::ranges::any_of(environment, grants_gpus, &Variable::name);
  std::erase_if(environment, [has_gpus](const Variable& variable) {
    return has_gpus ? is_slurm_node_variable(variable.name) : tells_place(variable.name);
  });
}

}  // namespace tessera::manager
