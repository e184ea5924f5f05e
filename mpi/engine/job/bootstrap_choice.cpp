#include "mpi/engine/job/bootstrap_choice.hpp"

#include <algorithm>
#include <array>

#include "core/plugin/plugins.hpp"
#include "mpi/base/error.hpp"
#include "mpi/engine/job/job_facts.hpp"
#include "protocol/inside_rank.hpp"
#include "protocol/job_variables.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

struct LauncherSign {
  const char* size_variable;
  const char* launcher;
  const char* remedy;
};

constexpr std::array<LauncherSign, 2> kLauncherSigns{{
    {"OMPI_COMM_WORLD_SIZE", "Open MPI's mpiexec without PMIx", "Start it with Tessera's mpiexec."},
    {"SLURM_STEP_NUM_TASKS", "srun without PMI", "Start it with srun --mpi=pmi2 or srun --mpi=pmix."},
}};

std::int64_t size_in(const char* variable) {
  return parse_integer(environment_variable(variable).value_or("")).value_or(0);
}

}  // namespace

const tessera_plugin* choose_bootstrap(Settings& settings) {
  Plugins plugins(settings);
  const bool has_descriptor = environment_variable(kPmiDescriptorVariable).has_value();
  const bool is_automatic = lower_case(settings.text("bootstrap")) == "auto";
  if (has_descriptor && (is_automatic || is_managed_by_tessera())) return &plugins.load("bootstrap", "pmi1");
  if (!is_automatic) return &plugins.chosen("bootstrap");
  if (!has_unclaimed_pmix_rank()) return nullptr;
  try {
    return &plugins.load("bootstrap", "pmix");
  } catch (const ConfigError& error) {
    const auto first_sign = std::ranges::find_if(kLauncherSigns, size_in, &LauncherSign::size_variable);
    if (first_sign != kLauncherSigns.end() && size_in(first_sign->size_variable) == 1) return nullptr;
    throw ConfigError(
        fmt::format("the launcher speaks PMIx, but {}\n  That plugin needs libpmix, when Tessera is built and on each "
                    "node. Without it, start the program with Tessera's mpiexec or srun --mpi=pmi2.",
                    error.what()));
  }
}

// One rank has nobody to find, whatever started it. And our own agent sets Open MPI's variables too.
void refuse_unknown_launcher() {
  if (environment_variable(kInsideRankVariable) || is_managed_by_tessera()) return;
  bool is_known_to_be_alone = size_in(kSizeVariable) == 1;
  for (const LauncherSign& sign : kLauncherSigns) {
    const std::int64_t size = size_in(sign.size_variable);
    is_known_to_be_alone = is_known_to_be_alone || size == 1;
    if (size > 1) {
      fail(ErrorClass::other,
           "this program runs on Tessera, but {} started it ({}={}), so its ranks cannot find each other.\n  {}",
           sign.launcher, sign.size_variable, size, sign.remedy);
    }
  }
  for (const char* variable : {"PMIX_RANK", "PMI_PORT", kPmiDescriptorVariable}) {
    if (environment_variable(variable) && !is_known_to_be_alone) {
      fail(ErrorClass::other,
           "this program runs on Tessera, whose setting \"bootstrap\" gives it no way to speak to the launcher that "
           "started it ({} is set).\n  Start it with Tessera's mpiexec, or with a launcher that serves PMIx, or PMI-1 "
           "on a descriptor.",
           variable);
    }
  }
}

}  // namespace tessera::mpi
