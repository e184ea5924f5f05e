#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "manager/agent/contract.hpp"
#include "manager/mpiexec/command_route.hpp"
#include "manager/mpiexec/hosts.hpp"

namespace tessera::manager {
namespace {

// A step may have to wait for a busy controller, or for a node's prolog.
constexpr double kStepDeadlineSeconds = 60;

std::vector<Host> allocated_hosts() {
  const std::optional<std::string> names = environment_variable("SLURM_JOB_NODELIST");
  if (!names) throw ConfigError("-launcher slurm works only inside an allocation, from sbatch or salloc.");
  std::optional<std::string> counts = environment_variable("SLURM_TASKS_PER_NODE");
  // Inside a step, such as the shell of "srun --pty", that variable describes only the step's nodes.
  const bool step_is_smaller = environment_variable("SLURM_STEP_NODELIST").value_or(*names) != *names;
  if (!counts || step_is_smaller) counts = environment_variable("SLURM_JOB_CPUS_PER_NODE");
  return named_hosts(parse_slurm_hosts(*names, counts.value_or("")));
}

class SlurmRoute final : public CommandRoute {
 public:
  explicit SlurmRoute(const RouteContext& context) : CommandRoute(context, "srun", kStepDeadlineSeconds) {}

  void default_hosts(std::function<void(std::vector<Host>)> done) override { done(hosts_); }
  bool is_allocation() const override { return true; }

 private:
  // salloc's shell may be on a node of the allocation and yet outside its limits; it has no SLURMD_NODENAME.
  bool is_this_machine(const std::string& host) const override {
    return environment_variable("SLURMD_NODENAME") == host || (host == "localhost" && !is_allocated(host));
  }

  bool is_allocated(const std::string& host) const {
    return std::ranges::find(hosts_, host, &Host::name) != hosts_.end();
  }

  // The agent gets all that the job has on its node, and hands that out itself.
  std::vector<std::string> arguments(const std::string& host, bool /*may_ask*/) const override {
    std::vector<std::string> words{"--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--nodelist=" + host};
    words.insert(words.end(), {"--overlap", "--whole", "--cpu-bind=none", "--mpi=none", "--unbuffered", "--quiet"});
    words.insert(words.end(), {"--job-name=tessera-agent", agent_program(), std::string(kAnnounceArgument)});
    return words;
  }

  std::string explain(const std::string& host, const RemoteCommand::Failure& /*failure*/) const override {
    if (!is_allocated(host)) return fmt::format("node {} is not in this Slurm allocation.", host);
    return fmt::format("node {}: srun could not start {}.", host, agent_program());
  }

  std::vector<Host> hosts_ = allocated_hosts();
};

}  // namespace

std::unique_ptr<Route> route_through_slurm(const RouteContext& context) {
  return std::make_unique<SlurmRoute>(context);
}

}  // namespace tessera::manager
