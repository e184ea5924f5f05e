#include "manager/agent/local_world.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "manager/io/pipes.hpp"
#include "manager/os/system.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/cores.hpp"
#include "support/os/installation.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kHandlesPerRank = 4;
constexpr std::size_t kAgentsOwnHandles = 64;
constexpr std::int64_t kMostThreads = 1 << 16;

int threads_asked_for(const Environment& environment) {
  // A list gives the threads at each level of nesting.
  const std::vector<std::string> levels = split(environment.find("OMP_NUM_THREADS").value_or(""), ',');
  const std::int64_t threads = levels.empty() ? 1 : parse_integer(levels[0]).value_or(1);
  return static_cast<int>(std::clamp<std::int64_t>(threads, 1, kMostThreads));
}

pmi::Message success(std::string_view command) { return pmi::Message(command).add("rc", 0); }

pmi::Message refusal(std::string_view command, std::string_view reason) {
  return pmi::Message(command).add("rc", -1).add("msg", reason);
}

}  // namespace

Prepared LocalWorld::prepare(const Stage& stage, int other_ranks) {
  Prepared prepared{.world = plan_.world};
  const std::size_t handles_per_rank = kHandlesPerRank + (plan_.profiling.any() ? 1 : 0);
  const std::size_t handles = (plan_.ranks.size() + other_ranks) * handles_per_rank + kAgentsOwnHandles;
  if (const std::size_t limit = allow_handles(handles); limit < handles) {
    prepared.problems.push_back(
        {1, fmt::format("{} ranks need {} open files, and the limit is {}. Raise it (ulimit -n).",
                        plan_.ranks.size() + other_ranks, handles, limit)});
    return prepared;
  }
  for (const LocalRank& place : plan_.ranks) {
    if (programs_.contains(place.section)) continue;
    const Program& program = programs_[place.section] = resolve_program(plan_.commands.at(place.command), plan_, stage);
    if (program.problem) prepared.problems.push_back(*program.problem);
  }
  for (const LocalRank& place : plan_.ranks) {
    if (plan_.profiling.any()) records_.push_back(agent_.recorder.admit(plan_, plan_.first_process + place.rank));
  }
  other_ranks_ = static_cast<std::size_t>(other_ranks);
  bind(other_ranks);
  for (std::size_t rank = 0; rank < plan_.ranks.size(); ++rank) prepared.bindings.push_back(bindings_.describe(rank));
  return prepared;
}

void LocalWorld::bind(int other_ranks) {
  std::vector<int> threads;
  threads.reserve(plan_.ranks.size());
  for (const LocalRank& place : plan_.ranks)
    threads.push_back(threads_asked_for(programs_.at(place.section).environment));
  const BindingPolicy unbound{.bind_to = Unit::none, .cpu = plan_.binding.cpu, .cpu_set = plan_.binding.cpu_set};
  bindings_ = bind_ranks(other_ranks == 0 ? plan_.binding : unbound, threads, Machine());
  adopt_memory_policy(plan_.binding.memory);

  processors_ = std::max(1, usable_processors() - other_ranks);
  // Ranks that are bound to fewer processors than they are must not spin while they wait.
  std::set<std::uint32_t> bound;
  for (const Processors& processors : bindings_.of_rank) bound.insert(processors.begin(), processors.end());
  if (bindings_.are_for_this_machine && !bound.empty() && bound.size() < plan_.ranks.size())
    processors_ = std::min(processors_, static_cast<int>(bound.size()));
}

Environment LocalWorld::environment_of(std::size_t local_index) const {
  const LocalRank& place = plan_.ranks[local_index];
  Environment environment = programs_.at(place.section).environment;
  environment.set(kRankVariable, std::to_string(place.rank));
  environment.set(kSizeVariable, std::to_string(plan_.size));
  environment.set("MPI_LOCALRANKID", std::to_string(local_index));
  environment.set("MPI_LOCALNRANKS", std::to_string(plan_.ranks.size()));
  environment.set(kLocalCoresVariable, std::to_string(processors_));
  environment.set(kNodeNameVariable, plan_.node_name);
  // Wrapper scripts read these. Open MPI's own library would take them for its launcher's.
  if (!plan_.keeps_mpi) {
    environment.set("OMPI_COMM_WORLD_RANK", std::to_string(place.rank));
    environment.set("OMPI_COMM_WORLD_SIZE", std::to_string(plan_.size));
    environment.set("OMPI_COMM_WORLD_LOCAL_RANK", std::to_string(local_index));
    environment.set("OMPI_COMM_WORLD_LOCAL_SIZE", std::to_string(plan_.ranks.size()));
    environment.set("OMPI_COMM_WORLD_NODE_RANK", std::to_string(other_ranks_ + local_index));
  }
  // Slurm has given these to the agent, as its only task here. Programs choose their GPU by them.
  if (environment.find("SLURM_LOCALID")) environment.set("SLURM_LOCALID", std::to_string(local_index));
  if (environment.find("SLURM_PROCID")) environment.set("SLURM_PROCID", std::to_string(place.rank));
  if (!plan_.node_addresses.empty()) environment.set(kNodeAddressesVariable, plan_.node_addresses);
  if (plan_.world != 0) environment.set(kSpawnedVariable, "1");
  if (plan_.has_mixed_systems) environment.set(kMixedSystemsVariable, "1");
  if (kOnWindows) {
    // A program finds mpi.dll even where no installer has put it in System32, and that finds its plugins.
    environment.set("PATH", environment.find("PATH").value_or("") + ';' + installation_prefix() + "\\bin");
    environment.set(kInstallationVariable, installation_prefix());
  }
  environment.set(profiling::kVariable, records_.empty() ? "" : records_[local_index]);
  return environment;
}

void LocalWorld::start() {
  if (!ranks_.empty() || bindings_.of_rank.size() != plan_.ranks.size())
    throw ProtocolError("a world cannot start now");
  for (const Entry& entry : plan_.entries) store_[entry.key] = entry.value;
  for (std::size_t index = 0; index < plan_.ranks.size(); ++index) {
    const LocalRank place = plan_.ranks[index];
    const std::int32_t process = plan_.first_process + place.rank;
    const Program& program = programs_.at(place.section);
    const auto serve_line = [this, place](std::string_view line) { serve(place, line); };
    ranks_.try_emplace(process, agent_, process, serve_line)
        .first->second.start({.program = program.file,
                              .arguments = program.arguments,
                              .folder = program.folder,
                              .cpus = bindings_.are_for_this_machine ? bindings_.of_rank[index] : Processors(),
                              .priority = plan_.priority},
                             environment_of(index), place.takes_input);
  }
}

bool LocalWorld::is_done() const {
  return !ranks_.empty() && std::ranges::all_of(ranks_, [](const auto& rank) { return rank.second.is_done(); });
}

void LocalWorld::serve(const LocalRank& place, std::string_view line) {
  const std::int32_t process = plan_.first_process + place.rank;
  Rank& rank = ranks_.at(process);
  const auto answer = [&rank](const pmi::Message& message) { rank.send_line(message.line()); };
  const pmi::Message request = pmi::Message::parse(line).value_or(pmi::Message(""));
  const std::string& command = request.command();

  if (command == "get") return answer(get(request));
  if (command == "put") return answer(put(request));
  if (command == "barrier_in") return enter_fence();
  if (command == "get_my_kvsname") return answer(success("my_kvsname").add("kvsname", plan_.name));
  if (command == "get_appnum") return answer(success("appnum").add("appnum", place.section));
  if (command == "get_universe_size") return answer(success("universe_size").add("size", plan_.universe_size));
  if (command == "get_maxes") {
    return answer(success("maxes")
                      .add("kvsname_max", pmi::kMaxKvsName)
                      .add("keylen_max", pmi::kMaxKey)
                      .add("vallen_max", pmi::kMaxValue));
  }
  if (command == "init" && request.number("pmi_version") == 1) {
    rank.set_phase(Phase::joined);
    const bool needs_all_ranks = !request.number(pmi::kSessionKey);
    if (needs_all_ranks && !std::exchange(has_joined_, true)) agent_.tell_controller(Joined{plan_.world});
    return answer(success("response_to_init").add("pmi_version", 1).add("pmi_subversion", 1));
  }
  if (command == "finalize") {
    rank.set_phase(Phase::finalized);
    return answer(success("finalize_ack"));
  }
  agent_.tell_controller(RankLine{process, std::string(line)});
}

pmi::Message LocalWorld::put(const pmi::Message& request) {
  Entry entry{std::string(request.text("key").value_or("")), std::string(request.text("value").value_or(""))};
  if (entry.key.empty()) return refusal("put_result", "no_key");
  store_[entry.key] = entry.value;
  if (std::ssize(plan_.ranks) < plan_.size) unshared_.push_back(std::move(entry));
  return success("put_result");
}

pmi::Message LocalWorld::get(const pmi::Message& request) const {
  const auto entry = store_.find(std::string(request.text("key").value_or("")));
  if (entry == store_.end()) return refusal("get_result", "key_not_found");
  return success("get_result").add("value", entry->second);
}

void LocalWorld::enter_fence() {
  if (++in_fence_ < plan_.ranks.size()) return;
  in_fence_ = 0;
  for (Fence& fence : fence_messages(plan_.world, std::exchange(unshared_, {})))
    agent_.tell_controller(std::move(fence));
}

void LocalWorld::fence_reached(Fence fence) {
  for (Entry& entry : fence.entries) store_[entry.key] = std::move(entry.value);
  if (fence.more_follow) return;
  for (auto& [process, rank] : ranks_) rank.send_line(pmi::Message("barrier_out").line());
}

}  // namespace tessera::manager
