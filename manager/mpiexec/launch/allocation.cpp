#include "manager/mpiexec/launch/allocation.hpp"

#include <fmt/format.h>

#include <array>
#include <filesystem>
#include <optional>
#include <string>

#include "manager/mpiexec/cli/text_file.hpp"
#include "manager/mpiexec/launch/hosts.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/host_name.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

std::vector<Host> slurm_hosts(const std::string& names) {
  std::optional<std::string> counts = environment_variable("SLURM_TASKS_PER_NODE");
  // Inside a step, such as the shell of "srun --pty", that variable describes only the step's nodes.
  const bool step_is_smaller = environment_variable("SLURM_STEP_NODELIST").value_or(names) != names;
  if (!counts || step_is_smaller) counts = environment_variable("SLURM_JOB_CPUS_PER_NODE");
  return parse_slurm_hosts(names, counts.value_or(""));
}

std::vector<Host> pbs_hosts(const std::string& path) {
  return parse_host_file(read_text_file(path, "PBS_NODEFILE"), path);
}

std::vector<Host> lsf_hosts(const std::string& list) { return parse_lsf_hosts(list); }

std::vector<Host> grid_engine_hosts(const std::string& path) {
  return parse_grid_engine_hosts(read_text_file(path, "PE_HOSTFILE"), path);
}

struct SchedulerSigns {
  Scheduler scheduler;
  const char* name;
  const char* job_variable;
  const char* hosts_variable;
  bool names_file;
  std::vector<Host> (*read_hosts)(const std::string& value);
};

// Slurm is first, because its compatibility wrappers also set PBS's variables.
constexpr auto kSchedulers = std::to_array<SchedulerSigns>({
    {Scheduler::slurm, "Slurm", "SLURM_JOB_ID", "SLURM_JOB_NODELIST", false, slurm_hosts},
    {Scheduler::pbs, "PBS", "PBS_JOBID", "PBS_NODEFILE", true, pbs_hosts},
    {Scheduler::lsf, "LSF", "LSB_JOBID", "LSB_MCPU_HOSTS", false, lsf_hosts},
    {Scheduler::grid_engine, "Grid Engine", "JOB_ID", "PE_HOSTFILE", true, grid_engine_hosts},
});

// A scheduler writes its file only on the first node, and a rank on another may start a job of its own.
bool is_on_another_node(const std::string& path) {
  std::error_code ignored;
  return environment_variable(kNodeNameVariable) && !std::filesystem::exists(to_path(path), ignored);
}

}  // namespace

Allocation find_allocation(const Options& options, bool needs_managers) {
  const Scheduler wanted = options.route == RouteKind::slurm ? Scheduler::slurm : options.scheduler;
  if (wanted == Scheduler::none || options.route == RouteKind::local) return {};
  for (const SchedulerSigns& signs : kSchedulers) {
    const std::string value = environment_variable(signs.hosts_variable).value_or("");
    if (wanted == signs.scheduler && value.empty()) {
      throw ConfigError(fmt::format("{} can give hosts only inside an allocation, and {} is not set.", signs.name,
                                    signs.hosts_variable));
    }
    const bool is_detected =
        wanted == Scheduler::automatic && !value.empty() && environment_variable(signs.job_variable);
    if (wanted != signs.scheduler && !is_detected) continue;
    // Slurm's allocation goes with srun, so asking for another way to the nodes sets it aside.
    const bool avoids_srun = needs_managers || options.route != RouteKind::automatic;
    if (is_detected && signs.scheduler == Scheduler::slurm && avoids_srun) return {};
    if (is_detected && signs.names_file && is_on_another_node(value)) return {};
    try {
      Allocation allocation{signs.scheduler, signs.read_hosts(value)};
      // The scheduler's form of this machine's name need not resolve. srun knows only that form.
      for (Host& host : allocation.hosts) {
        if (signs.scheduler != Scheduler::slurm && names_this_machine(host.name)) host.name = host_name();
      }
      return allocation;
    } catch (const ConfigError& error) {
      throw ConfigError(fmt::format("{}\n  To ignore the {} allocation, add -rmk user.", error.what(), signs.name));
    }
  }
  return {};
}

}  // namespace tessera::manager
