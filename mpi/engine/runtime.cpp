#include "mpi/engine/runtime.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "core/environment.hpp"
#include "core/log.hpp"
#include "core/plugin_host.hpp"
#include "core/plugins.hpp"
#include "mpi/engine/error.hpp"
#include "mpi/engine/huge_pages.hpp"
#include "mpi/engine/job_facts.hpp"
#include "mpi/engine/long_wait.hpp"
#include "mpi/engine/observer.hpp"
#include "mpi/engine/other_jobs.hpp"
#include "mpi/engine/overrides.hpp"
#include "mpi/engine/peer_directory.hpp"
#include "mpi/engine/pmi_client.hpp"
#include "mpi/engine/request.hpp"
#include "mpi/engine/transports.hpp"

namespace tessera::mpi {
namespace {

constexpr std::chrono::seconds kTimeToBeEnded{1};
// Slurm drops whatever output it has not yet forwarded when it hears of an abort.
constexpr std::chrono::milliseconds kTimeToForwardOutput{300};

enum class Phase { unstarted, running, stopped };

struct Runtime {
  Job job;
  std::unique_ptr<PmiClient> manager;
  std::optional<Settings> settings;
  std::optional<PluginHost> host;
};

Phase phase = Phase::unstarted;
// Never destroyed, for a program may call MPI from its own exit handlers.
Runtime& runtime = *new Runtime;

void join_job() {
  if (auto channel = ManagerChannel::take()) runtime.manager = std::make_unique<PmiClient>(std::move(channel));
  runtime.job = runtime.manager ? managed_job(*runtime.manager) : lone_job();
  // What a rank prints must show at once, and must survive its being ended. Our mpiexec puts lines together again.
  if (runtime.manager && is_managed_by_tessera()) std::setvbuf(stdout, nullptr, _IONBF, 0);
  log::set_name(fmt::format("rank {}", job().rank));
}

void apply_settings() {
  runtime.settings.emplace(Settings::load(program_overrides()));
  // Without credit no send is buffered, so a program that relies on that is seen to be stuck.
  set_credit_per_peer(is_checked ? 0 : settings().number("eager.budget") / job().size);
  wants_huge_pages = settings().number("huge_pages") != 0;
  apply_wait_settings(settings());
}

void open_transports() {
  const std::vector<const tessera_plugin*> chosen = Plugins(*runtime.settings).chosen_transports();
  PluginHost& host = runtime.host.emplace(settings());
  const int local_ranks = count_local_ranks(job());
  const bool spans_nodes = local_ranks < job().size;
  if (auto addresses = environment_variable("MPI_NODE_ADDRESSES"); addresses || !spans_nodes) {
    host.set_fact(TESSERA_FACT_NODE_ADDRESSES, addresses.value_or(""));
  }
  if (!job().node_name.empty()) host.set_fact(TESSERA_FACT_NODE_NAME, job().node_name);

  const tessera_transport_setup setup{sizeof setup, static_cast<tessera_process>(job().self()),
                                      static_cast<std::uint32_t>(local_ranks), job().is_crowded ? 1U : 0U};
  for (const tessera_plugin* plugin : chosen) transports.open(*plugin, host.table(), setup, spans_nodes);
}

}  // namespace

std::vector<Override>& program_overrides() {
  static auto* const overrides = new std::vector<Override>;
  return *overrides;
}

void apply_wait_settings(const Settings& chosen) {
  set_wait_policy({.spin_ns = job().is_crowded ? 0 : chosen.number("wait.spin") * 1000,
                   .yield_ns = chosen.number("wait.yield") * 1000,
                   .ranks_per_core = count_local_ranks(job()) / job().cores});
}

void start_engine() {
  if (phase == Phase::running) return;
  if (phase == Phase::stopped) fail(ErrorClass::other, "MPI cannot start again after MPI_Finalize");
  try {
    join_job();
    if (runtime.manager) observer::start();
    apply_settings();
    open_transports();
  } catch (const ConfigError& error) {
    abort_job(ConfigError::kExitStatus, error.what());
  }
  phase = Phase::running;
  publish_contact_card(transports.card());
  if (runtime.manager) runtime.manager->fence();
}

// A rank that has passed the fence knows that nobody needs an answer from it any more.
void stop_engine() {
  if (phase != Phase::running) return;
  wait_until([] { return !has_detached_work() && !has_frames_for_other_jobs(); });
  if (runtime.manager) runtime.manager->fence();
  while (transports.poll(Transports::Effort::thorough)) {
  }
  if (is_checked) observer::report_unreceived();
  phase = Phase::stopped;
  transports.close();
  if (runtime.manager && long_wait_observer != nullptr) long_wait_observer->engine_stops();
  if (runtime.manager) runtime.manager->ask(pmi::Message("finalize").line(), "finalize_ack");
  runtime.manager = nullptr;
}

bool is_engine_running() { return phase == Phase::running; }
const Job& job() { return runtime.job; }
const Settings& settings() { return *runtime.settings; }
PmiClient* manager() { return runtime.manager.get(); }

void abort_job(int status, std::string_view message) {
  std::fflush(nullptr);
  pmi::Message command("abort");
  command.add("exitcode", status);
  const bool manager_tells = runtime.manager && is_managed_by_tessera();
  if (manager_tells) command.add("message", pmi::percent_encode(message.substr(0, pmi::kMaxLine / 4)));
  const auto tell = [&] { std::fputs(fmt::format("{}\n", message).c_str(), stderr); };
  if (!manager_tells) tell();
  if (!manager_tells && runtime.manager) std::this_thread::sleep_for(kTimeToForwardOutput);
  try {
    if (runtime.manager) runtime.manager->abort(command);
  } catch (const Error&) {
    if (manager_tells) tell();
  }
  std::_Exit(status);
}

void lose_peer(ProcessName name, std::string_view reason) {
  // If the peer has died, that is the failure to report, and the manager is about to end this rank over it.
  if (runtime.manager) std::this_thread::sleep_for(kTimeToBeEnded);
  abort_job(1, fmt::format("rank {} cannot reach rank {}{}: {}", job().rank, rank_of(name),
                           job_id_of(name) == job().id ? "" : " of another job", reason));
}

}  // namespace tessera::mpi
