#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>

#include "manager/mpiexec/routes/command_route.hpp"
#include "manager/mpiexec/routes/slurm_config.hpp"
#include "manager/os/environment.hpp"
#include "manager/protocol/agent_contract.hpp"
#include "manager/protocol/slurm_variables.hpp"

namespace tessera::manager {
namespace {

// A step may have to wait for a busy controller, or for a node's prolog.
constexpr double kStepDeadlineSeconds = 60;

// srun takes these for its own flags. They describe the job's tasks, and would cut the agent down to one task's share
// of its node, or meddle with its stdin and stdout.
constexpr auto kTaskOptions =
    std::to_array<std::string_view>({"SLURM_CPUS_PER_GPU",   "SLURM_CPUS_PER_TASK",     "SLURM_DISTRIBUTION",
                                     "SLURM_EXACT",          "SLURM_EXCLUSIVE",         "SLURM_GPUS",
                                     "SLURM_GPUS_PER_TASK",  "SLURM_GPU_BIND",          "SLURM_HINT",
                                     "SLURM_LABELIO",        "SLURM_MEM_BIND",          "SLURM_NTASKS_PER_CORE",
                                     "SLURM_NTASKS_PER_GPU", "SLURM_NTASKS_PER_SOCKET", "SLURM_NTASKS_PER_TRES",
                                     "SLURM_STDERRMODE",     "SLURM_STDINMODE",         "SLURM_STDOUTMODE",
                                     "SLURM_TRES_BIND",      "SLURM_TRES_PER_TASK",     "SRUN_CPUS_PER_TASK"});

class SlurmRoute final : public CommandRoute {
 public:
  explicit SlurmRoute(const JobContext& context) : CommandRoute(context, "srun", kStepDeadlineSeconds) {}

  // Each agent's step has one node, which Slurm therefore numbers 0.
  std::vector<Variable> node_variables(const std::string& host) const override {
    const auto place = std::ranges::find(hosts_, host, &Host::name);
    if (place == hosts_.end()) return {};
    return {{"SLURM_NODEID", std::to_string(place - hosts_.begin())}};
  }

 private:
  // salloc's shell may be on a node of the allocation and yet outside its limits; it has no SLURMD_NODENAME.
  bool is_this_machine(const std::string& host) const override {
    return environment_variable("SLURMD_NODENAME") == host || (host == "localhost" && !is_allocated(host));
  }

  bool is_allocated(const std::string& host) const {
    return std::ranges::find(hosts_, host, &Host::name) != hosts_.end();
  }

  Task<> prepare(std::string job_id) override {
    if (job_id_) co_return;
    munge_socket_ = co_await find_munge_socket(context().loop, context().supervisor);
    job_id_ = std::move(job_id);
  }

  // Slurm authenticates a step's command line, but not its stdin and stdout.
  std::optional<Munge> munge_for(const std::string& host) const override {
    if (!munge_socket_ || !job_id_) return std::nullopt;
    return Munge{*munge_socket_, fmt::format("{}@{}", *job_id_, host)};
  }

  // The agent gets all that the job has on its node, and hands that out itself.
  std::vector<std::string> arguments(const std::string& host, bool /*may_ask*/) const override {
    std::vector<std::string> words{"--nodes=1", "--ntasks=1", "--ntasks-per-node=1", "--nodelist=" + host};
    words.insert(words.end(), {"--overlap", "--whole", "--cpu-bind=none", "--mpi=none", "--unbuffered", "--quiet"});
    words.insert(words.end(), {"--job-name=tessera-agent", agent_program(), std::string(kAnnounceArgument)});
    if (const std::optional<Munge> munge = munge_for(host)) words.insert(words.end(), {munge->socket, munge->purpose});
    return words;
  }

  std::optional<std::vector<std::string>> environment() const override {
    std::vector<Variable> variables = environment_variables();
    erase_slurm_node_variables(variables);
    std::erase_if(variables,
                  [](const Variable& variable) { return std::ranges::count(kTaskOptions, variable.name) != 0; });
    // Unless this is set, to anything, srun kills its step when the connection for stdin and stdout is reset.
    variables.push_back({"SLURM_PTY_PORT", "0"});
    return environment_from(variables).entries();
  }

  std::string explain(const std::string& host, const RemoteCommand::Outcome& /*failure*/) const override {
    if (!is_allocated(host)) return fmt::format("node {} is not in this Slurm allocation.", host);
    return fmt::format("node {}: srun could not start {}.", host, agent_program());
  }

  const std::vector<Host>& hosts_ = context().allocation.hosts;
  std::optional<std::string> job_id_;
  std::optional<std::string> munge_socket_;
};

}  // namespace

std::unique_ptr<Route> route_through_slurm(const JobContext& context) { return std::make_unique<SlurmRoute>(context); }

}  // namespace tessera::manager
