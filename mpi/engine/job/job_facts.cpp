#include "mpi/engine/job/job_facts.hpp"

#include <algorithm>
#include <numeric>
#include <random>
#include <thread>

#include "mpi/base/error.hpp"
#include "mpi/base/stable_hash.hpp"
#include "mpi/engine/job/pmi_client.hpp"
#include "protocol/job_variables.hpp"
#include "support/os/environment.hpp"
#include "support/os/host_name.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

std::optional<int> number_in(const char* variable) {
  const auto number = parse_integer(environment_variable(variable).value_or(""));
  return number ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

// Cut to the bits that a process's name has for its job.
std::uint64_t job_id_for(std::string_view job_name) {
  const std::uint64_t hash = stable_hash(job_name);
  return (hash ^ hash << 32) >> kRankBits;
}

// Where the launcher does not say, it is safe to take each rank for a node of its own.
std::vector<int> nodes_of_ranks(PmiClient& manager, int size) {
  if (const std::int32_t* const told = manager.job().node_of_rank) return {told, told + size};
  const auto mapping = manager.job().has_shared_keys != 0 ? manager.get("PMI_process_mapping") : std::nullopt;
  if (auto nodes = parse_process_mapping(mapping.value_or(""), size)) return *nodes;
  std::vector<int> nodes(static_cast<std::size_t>(size));
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

}  // namespace

bool is_managed_by_tessera() { return environment_variable(kLocalCoresVariable).has_value(); }

Job managed_job(PmiClient& manager, int earlier_runs) {
  const tessera_bootstrap_job& told = manager.job();
  if (told.name == nullptr || told.rank < 0 || told.rank >= told.rank_count || told.rank_count > 1 << kRankBits) {
    fail(ErrorClass::other, "the launcher makes this rank {} of {}, in a job that needs a name and at most {} ranks",
         told.rank, told.rank_count, 1 << kRankBits);
  }
  Job job;
  job.id = job_id_for(told.name + std::string(static_cast<std::size_t>(earlier_runs), '+'));
  job.rank = told.rank;
  job.size = told.rank_count;
  job.section = told.section;
  job.universe_size = std::max(job.size, told.universe_size);
  job.was_spawned = told.was_spawned != 0;
  job.node_of_rank = nodes_of_ranks(manager, job.size);
  job.node_name = environment_variable(kNodeNameVariable).value_or(host_name());

  // Not this rank's own affinity: it may be bound to one core, and a node's ranks must all agree.
  job.cores =
      std::max(1, number_in(kLocalCoresVariable).value_or(static_cast<int>(std::thread::hardware_concurrency())));
  job.is_oversubscribed = job.count_local_ranks() > job.cores;
  return job;
}

Job lone_job() {
  std::random_device entropy;
  Job job;
  job.id = (std::uint64_t{entropy()} << 32 | entropy()) >> kRankBits;
  job.node_of_rank = {0};
  job.node_name = host_name();
  return job;
}

std::optional<std::vector<int>> parse_process_mapping(std::string_view text, int size) {
  constexpr std::string_view kStart = "(vector,";
  if (!text.starts_with(kStart)) return std::nullopt;
  std::string list(text.substr(kStart.size()));
  std::erase_if(list, [](char letter) { return letter == '(' || letter == ')'; });

  std::vector<int> numbers;
  for (const std::string& item : split(list, ',')) {
    const std::int64_t number = parse_integer(item).value_or(-1);
    const std::int64_t least = numbers.size() % 3 == 0 ? 0 : 1;
    if (number < least || number > 1 << kRankBits) return std::nullopt;
    numbers.push_back(static_cast<int>(number));
  }
  if (numbers.empty() || numbers.size() % 3 != 0) return std::nullopt;

  std::vector<int> nodes;
  for (std::size_t block = 0; std::ssize(nodes) < size; block = (block + 3) % numbers.size()) {
    for (int node = 0; node < numbers[block + 1] && std::ssize(nodes) < size; ++node) {
      nodes.insert(nodes.end(), static_cast<std::size_t>(numbers[block + 2]), numbers[block] + node);
    }
  }
  nodes.resize(static_cast<std::size_t>(size));
  return nodes;
}

}  // namespace tessera::mpi
