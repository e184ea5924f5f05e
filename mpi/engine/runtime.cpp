#include "mpi/engine/runtime.hpp"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "core/environment.hpp"
#include "core/log.hpp"
#include "core/plugin_host.hpp"
#include "core/plugins.hpp"
#include "mpi/engine/address_exchange.hpp"
#include "mpi/engine/error.hpp"
#include "mpi/engine/huge_pages.hpp"
#include "mpi/engine/job_facts.hpp"
#include "mpi/engine/long_wait.hpp"
#include "mpi/engine/observer.hpp"
#include "mpi/engine/other_jobs.hpp"
#include "mpi/engine/overrides.hpp"
#include "mpi/engine/parting.hpp"
#include "mpi/engine/peer_directory.hpp"
#include "mpi/engine/pmi_client.hpp"
#include "mpi/engine/process_calls.hpp"
#include "mpi/engine/receive.hpp"
#include "mpi/engine/request.hpp"
#include "mpi/engine/transports.hpp"

namespace tessera::mpi {
namespace {

constexpr std::chrono::seconds kTimeToBeEnded{1};
// Slurm drops whatever output it has not yet forwarded when it hears of an abort.
constexpr std::chrono::milliseconds kTimeToForwardOutput{300};

struct Runtime {
  Job job;
  std::unique_ptr<PmiClient> manager;
  bool has_joined = false;  // as the manager sees it
  bool is_running = false;
  int runs = 0;
  int last_fences = 0;
  std::atomic<std::int64_t> process_id = 0;
  std::optional<Settings> settings;
  std::optional<PluginHost> host;
};

// Never destroyed, for a program may call MPI from its own exit handlers.
Runtime& runtime = *new Runtime;

void join_job(Model model) {
  if (auto channel = ManagerChannel::take()) {
    runtime.manager = std::make_unique<PmiClient>(std::move(channel));
    // What a rank prints must show at once, and must survive its being ended. Our mpiexec puts lines together again.
    if (is_managed_by_tessera()) std::setvbuf(stdout, nullptr, _IONBF, 0);
  }
  if (runtime.manager && !runtime.has_joined) {
    runtime.manager->init(model == Model::world || !is_managed_by_tessera());
    runtime.has_joined = true;
  }
  runtime.job = runtime.manager ? managed_job(*runtime.manager, runtime.runs) : lone_job();
  runtime.process_id = own_process_id();
  log::set_name(fmt::format("rank {}", job().rank));
}

void apply_settings() {
  runtime.settings.emplace(Settings::load(program_overrides()));
  // Without credit no send is buffered, so a program that relies on that is seen to be stuck.
  reset_peers(CreditPool(is_checked ? 0 : settings().number("eager.budget"), job().size));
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
  if (const auto launcher = runtime.manager ? runtime.manager->process_id() : std::nullopt) {
    host.set_fact(TESSERA_FACT_LAUNCHER_PROCESS, std::to_string(*launcher));
  }
  host.set_fact(TESSERA_FACT_JOB_SIZE, std::to_string(job().size));
  if (!job().node_name.empty()) host.set_fact(TESSERA_FACT_NODE_NAME, job().node_name);

  const tessera_transport_setup setup{sizeof setup, static_cast<tessera_process>(job().self()),
                                      static_cast<std::uint32_t>(local_ranks), job().is_crowded ? 1U : 0U};
  for (const tessera_plugin* plugin : chosen) transports.open(*plugin, host.table(), setup, spans_nodes);
}

void start_locally(Model model) {
  try {
    join_job(model);
    if (runtime.manager && runtime.runs == 0) observer::start();
    apply_settings();
    open_transports();
  } catch (const ConfigError& error) {
    abort_job(ConfigError::kExitStatus, error.what());
  }
  runtime.is_running = true;
  publish_contact_card(transports.card(), runtime.runs++ > 0);
  if (model == Model::sessions) announce_contact_card();
}

// A fence that also tells whether any rank has a session open, and whether any has freed a send that is under way.
struct Unfinished {
  bool has_session;
  bool has_sends;
};

Unfinished meet_at_the_end(Unfinished own) {
  if (!runtime.manager) return own;
  const std::string session_key = fmt::format("session-{:x}-{}", job().id, runtime.last_fences);
  const std::string sends_key = fmt::format("sends-{:x}-{}", job().id, runtime.last_fences++);
  if (own.has_session) runtime.manager->put(session_key, "1");
  if (own.has_sends) runtime.manager->put(sends_key, "1");
  runtime.manager->fence();
  return {runtime.manager->get(session_key).has_value(), runtime.manager->get(sends_key).has_value()};
}

// Returns false if a rank still needs its engine. Past the first fence, a freed send without a receive will get none.
bool end_together(bool has_open_session) {
  if (!has_open_session) await_releases();
  const Unfinished any = meet_at_the_end({has_open_session, has_detached_work()});
  if (any.has_session) return false;
  if (any.has_sends) {
    are_receives_over = true;
    discard_programs_messages();
    wait_until([] { return !has_detached_work(); });
    meet_at_the_end({});
    are_receives_over = false;
  }
  return true;
}

void leave_manager() {
  if (std::exchange(runtime.has_joined, false)) runtime.manager->finalize();
}

// Nobody needs an answer from this rank any more. Other launchers hang up at `finalize`, and a session may yet be
// opened, so they hear it only at the exit.
void stop() {
  flush_other_jobs();
  while (transports.poll(Transports::Effort::thorough)) {
  }
  if (is_checked) observer::report_unreceived();
  runtime.is_running = false;
  transports.close();
  if (runtime.manager && long_wait_observer != nullptr) long_wait_observer->engine_stops();
  if (is_managed_by_tessera()) leave_manager();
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

void start_engine(Model model) {
  if (!runtime.is_running) start_locally(model);
  if (model == Model::world) await_job();
}

// A rank that kept its engine could not reach one that had started another, so all keep theirs or none does.
void finalize_engine(bool has_open_session) {
  if (end_together(has_open_session)) stop();
}

void leave_job() {
  if (runtime.is_running) {
    if (has_met_job()) {
      end_together(false);
    } else {
      await_releases();
      part_from_peers();
    }
    stop();
  }
  if (!runtime.has_joined) return;
  // Other launchers take it amiss if a rank is gone when its fence ends.
  runtime.manager->await_without_polling(Condition([] { return !runtime.manager->is_in_fence(); }));
  leave_manager();
}

bool is_engine_running() { return runtime.is_running; }
bool is_forked_child() { return runtime.process_id != 0 && runtime.process_id != own_process_id(); }
const Job& job() { return runtime.job; }
const Settings& settings() { return *runtime.settings; }
PmiClient* manager() { return runtime.has_joined ? runtime.manager.get() : nullptr; }

void abort_job(int status, std::string_view message) {
  std::fflush(nullptr);
  pmi::Message command("abort");
  command.add("exitcode", status);
  const bool manager_tells = manager() != nullptr && is_managed_by_tessera();
  if (manager_tells) command.add("message", pmi::percent_encode(message.substr(0, pmi::kMaxLine / 4)));
  const auto tell = [&] { std::fputs(fmt::format("{}\n", message).c_str(), stderr); };
  if (!manager_tells) tell();
  if (!manager_tells && manager() != nullptr) std::this_thread::sleep_for(kTimeToForwardOutput);
  try {
    if (manager() != nullptr) manager()->abort(command);
  } catch (const Error&) {
    if (manager_tells) tell();
  }
  std::_Exit(status);
}

void lose_peer(ProcessName name, std::string_view reason) {
  // If the peer has died, that is the failure to report, and the manager is about to end this rank over it.
  if (manager() != nullptr) std::this_thread::sleep_for(kTimeToBeEnded);
  abort_job(1, fmt::format("rank {} cannot reach rank {}{}: {}", job().rank, rank_of(name),
                           job_id_of(name) == job().id ? "" : " of another job", reason));
}

}  // namespace tessera::mpi
