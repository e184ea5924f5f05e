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
  if (auto nodes = parse_process_mapping(manager.get("PMI_process_mapping").value_or(""), size)) return *nodes;
  std::vector<int> nodes(static_cast<std::size_t>(size));
  std::iota(nodes.begin(), nodes.end(), 0);
  return nodes;
}

// One rank has nobody to find, whatever started it.
void refuse_foreign_launcher() {
  if (environment_variable(ManagerChannel::kInsideRankVariable)) return;
  bool is_known_to_be_alone = number_in(kSizeVariable) == 1;
  struct Sign {
    const char* size_variable;
    const char* launcher;
    const char* remedy;
  };
  for (const Sign& sign : {Sign{"OMPI_COMM_WORLD_SIZE", "Open MPI's mpiexec", "Start it with Tessera's mpiexec."},
                           Sign{"SLURM_STEP_NUM_TASKS", "srun without PMI-1", "Start it with srun --mpi=pmi2."}}) {
    is_known_to_be_alone = is_known_to_be_alone || number_in(sign.size_variable) == 1;
    if (const int size = number_in(sign.size_variable).value_or(1); size > 1) {
      fail(ErrorClass::other,
           "this program runs on Tessera, but {} started it ({}={}), so its ranks cannot find each other.\n  {}",
           sign.launcher, sign.size_variable, size, sign.remedy);
    }
  }
  for (const char* variable : {"PMIX_RANK", "PMI_PORT"}) {
    if (environment_variable(variable) && !is_known_to_be_alone) {
      fail(ErrorClass::other,
           "this program runs on Tessera, which cannot speak to the launcher that started it ({} is set, and PMI_FD is "
           "not).\n  Start it with Tessera's mpiexec, or with a launcher that serves PMI-1 on a descriptor.",
           variable);
    }
  }
}

}  // namespace

bool is_managed_by_tessera() { return environment_variable(kLocalCoresVariable).has_value(); }

Job managed_job(PmiClient& manager, int earlier_runs) {
  Job job;
  job.id = job_id_for(manager.job_name() + std::string(static_cast<std::size_t>(earlier_runs), '+'));
  job.rank = number_in(kRankVariable).value_or(-1);
  job.size = number_in(kSizeVariable).value_or(0);
  if (job.rank < 0 || job.rank >= job.size || job.size > 1 << kRankBits) {
    fail(ErrorClass::other, "PMI_FD is set, but PMI_RANK and PMI_SIZE do not name a rank of a job");
  }
  job.section = static_cast<int>(manager.ask(pmi::Message("get_appnum").line(), "appnum").number("appnum").value_or(0));
  const auto universe = manager.ask(pmi::Message("get_universe_size").line(), "universe_size").number("size");
  job.universe_size = std::max(job.size, static_cast<int>(universe.value_or(0)));
  job.was_spawned = number_in(kSpawnedVariable).value_or(0) != 0;
  job.node_of_rank = nodes_of_ranks(manager, job.size);
  job.node_name = environment_variable(kNodeNameVariable).value_or(host_name());

  // Not this rank's own affinity: it may be bound to one core, and a node's ranks must all agree.
  job.cores =
      std::max(1, number_in(kLocalCoresVariable).value_or(static_cast<int>(std::thread::hardware_concurrency())));
  job.is_oversubscribed = job.count_local_ranks() > job.cores;
  return job;
}

Job lone_job() {
  refuse_foreign_launcher();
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
