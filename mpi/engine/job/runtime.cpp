#include "mpi/engine/job/runtime.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "core/log/log.hpp"
#include "core/plugin/plugin_host.hpp"
#include "core/plugin/plugins.hpp"
#include "mpi/base/error.hpp"
#include "mpi/base/huge_pages.hpp"
#include "mpi/engine/job/address_exchange.hpp"
#include "mpi/engine/job/bootstrap_choice.hpp"
#include "mpi/engine/job/finalize.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/job_facts.hpp"
#include "mpi/engine/job/program_output.hpp"
#include "protocol/inside_rank.hpp"
#include "protocol/job_variables.hpp"
#include "protocol/lone_reports.hpp"
#include "support/os/environment.hpp"
#include "support/os/this_process.hpp"

namespace tessera::mpi {
namespace {

constexpr std::chrono::seconds kTimeToBeEnded{1};
// Slurm drops whatever output it has not yet forwarded when it hears of an abort.
constexpr std::chrono::milliseconds kTimeToForwardOutput{300};

struct Runtime {
  Runtime() { engine.make_current(); }

  Engine engine{operating_system()};
  std::optional<Settings> first_settings;  // the bootstrap plugin outlasts the engine
  std::optional<PluginHost> bootstrap_host;
  std::unique_ptr<PmiClient> manager;
  std::optional<AddressExchange> addresses;
  Monitor* monitor = nullptr;
  bool has_joined = false;  // as the manager sees it
  bool is_running = false;
  int runs = 0;
  int finalize_rounds = 0;
  std::atomic<std::int64_t> process_id = 0;
  std::optional<Settings> settings;
  std::optional<PluginHost> host;
};

// Never destroyed, for a program may call MPI from its own exit handlers.
Runtime& runtime = *new Runtime;

void open_manager(const Settings& chosen) {
  Settings& own = runtime.first_settings.emplace(chosen);
  if (const tessera_plugin* const plugin = choose_bootstrap(own)) {
    runtime.manager = PmiClient::open(*plugin, runtime.bootstrap_host.emplace(own).table());
  }
  if (runtime.manager) return start_flushing_output();
  refuse_unknown_launcher();
  if (!environment_variable(kInsideRankVariable)) report_lone_program();
}

void join_job(Model model, const Settings& chosen) {
  if (!runtime.manager) open_manager(chosen);
  if (runtime.manager && !runtime.has_joined) {
    runtime.manager->join(model == Model::world || !is_managed_by_tessera());
    runtime.has_joined = true;
  }
  engine().job = runtime.manager ? managed_job(*runtime.manager, runtime.runs) : lone_job();
  runtime.process_id = own_process_id();
  log::set_name(fmt::format("rank {}", job().rank));
}

// A mistake in them is reported through the manager, and so once for the job.
Settings load_settings(Model model) {
  try {
    return Settings::load(program_overrides());
  } catch (const ConfigError&) {
    if (environment_variable(kPmiDescriptorVariable) || runtime.manager) {
      join_job(model, Settings(std::vector<Assignment>()));
    }
    throw;
  }
}

std::optional<Protocol> forced_protocol() {
  constexpr std::optional<Protocol> kBySetting[] = {std::nullopt, Protocol::eager, Protocol::get, Protocol::put};
  return kBySetting[static_cast<int>(protocol_setting(settings()))];
}

void open_transports() {
  const std::vector<const tessera_plugin*> chosen = Plugins(*runtime.settings).chosen_transports();
  PluginHost& host = runtime.host.emplace(settings());
  if (auto addresses = environment_variable(kNodeAddressesVariable);
      addresses || job().count_local_ranks() == job().size) {
    host.set_fact(TESSERA_FACT_NODE_ADDRESSES, addresses.value_or(""));
  }
  if (runtime.manager && runtime.manager->job().launcher_process != 0) {
    host.set_fact(TESSERA_FACT_LAUNCHER_PROCESS, std::to_string(runtime.manager->job().launcher_process));
  }
  host.set_fact(TESSERA_FACT_JOB_SIZE, std::to_string(job().size));
  if (!job().node_name.empty()) host.set_fact(TESSERA_FACT_NODE_NAME, job().node_name);
  for (const tessera_plugin* plugin : chosen) engine().open_transport(*plugin, host.table());
}

void start_locally(Model model, Membership& membership) {
  try {
    join_job(model, runtime.settings.emplace(load_settings(model)));
    const bool may_buffer = runtime.monitor->engine_starts();
    wants_huge_pages = settings().flag("huge_pages");
    apply_wait_settings(settings());
    const EngineOptions options{may_buffer ? settings().number("eager.budget") : 0, forced_protocol()};
    engine().start(job(), options, runtime.addresses.emplace(runtime.manager.get()), membership);
    open_transports();
  } catch (const ConfigError& error) {
    abort_job(ConfigError::kExitStatus, error.what());
  }
  runtime.is_running = true;
  const std::string address = engine().transports.address();
  runtime.addresses->publish(address, runtime.runs++ > 0);
  if (model == Model::sessions) runtime.addresses->announce(address);
}

bool finalize_together(bool has_open_session) {
  return finalize_with_job(runtime.manager.get(), runtime.finalize_rounds++, has_open_session);
}

void leave_manager() {
  if (std::exchange(runtime.has_joined, false)) runtime.manager->leave();
}

// Nobody needs an answer from this rank any more. Other launchers hang up at `finalize`, and a session may yet be
// opened, so they hear it only at the exit.
void stop() {
  flush_foreign_peers();
  while (progress().poll_transports()) {
  }
  runtime.monitor->engine_stops();
  runtime.is_running = false;
  engine().stop();
  if (is_managed_by_tessera()) leave_manager();
}

}  // namespace

std::vector<Override>& program_overrides() {
  static auto* const overrides = new std::vector<Override>;
  return *overrides;
}

void apply_wait_settings(const Settings& chosen) {
  progress().policy = {.spin_ns = job().is_oversubscribed ? 0 : chosen.number("wait.spin") * 1000,
                       .yield_ns = chosen.number("wait.yield") * 1000,
                       .ranks_per_core = job().count_local_ranks() / job().cores};
}

void start_engine(Model model, Membership& membership, Monitor& monitor) {
  runtime.monitor = &monitor;
  if (!runtime.is_running) start_locally(model, membership);
  if (model == Model::world) await_job();
}

void await_job() { runtime.addresses->await_job(); }
void await_process(ProcessName name) { runtime.addresses->await_process(name); }

// A rank that kept its engine could not reach one that had started another, so all keep theirs or none does.
void finalize_engine(bool has_open_session) {
  if (finalize_together(has_open_session)) stop();
}

void leave_job() {
  if (runtime.is_running) {
    runtime.addresses->has_met_job() ? void(finalize_together(false)) : finalize_with_peers();
    stop();
  }
  if (!runtime.has_joined) return;
  // Other launchers take it amiss if a rank is gone when its fence ends.
  runtime.manager->await_without_polling(Condition([] { return !runtime.manager->is_in_fence(); }));
  leave_manager();
}

bool is_engine_running() { return runtime.is_running; }
bool is_forked_child() { return runtime.process_id != 0 && runtime.process_id != own_process_id(); }
const Settings& settings() { return *runtime.settings; }
PmiClient* manager() { return runtime.has_joined ? runtime.manager.get() : nullptr; }

void abort_job(int status, std::string_view message) {
  flush_program_output();
  const bool manager_tells = manager() != nullptr && is_managed_by_tessera();
  const auto tell = [&] { std::fputs(fmt::format("{}\n", message).c_str(), stderr); };
  if (!manager_tells) tell();
  if (!manager_tells && manager() != nullptr) std::this_thread::sleep_for(kTimeToForwardOutput);
  try {
    if (manager() != nullptr)
      manager()->abort(status, manager_tells ? std::optional<std::string>(message) : std::nullopt);
  } catch (const Error&) {
    if (manager_tells) tell();
  }
  std::_Exit(status);
}

void let_manager_report_death() {
  if (manager() != nullptr) std::this_thread::sleep_for(kTimeToBeEnded);
}

}  // namespace tessera::mpi
