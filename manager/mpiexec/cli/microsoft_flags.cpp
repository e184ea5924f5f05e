#include "manager/mpiexec/cli/microsoft_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/log/log.hpp"
#include "manager/mpiexec/cli/flag_values.hpp"
#include "manager/mpiexec/cli/placement_flags.hpp"
#include "manager/mpiexec/cli/text_file.hpp"
#include "manager/mpiexec/launch/hosts.hpp"

namespace tessera::manager {
namespace {

enum class AffinityLayout { none, spread, sequential, balanced };

constexpr int kLastDebugLevel = 3;

// A flag that only Microsoft's mpiexec has.
template <void (*apply)(Use)>
void theirs(Use use) {
  use.options.dialect.is_microsofts = true;
  apply(use);
}

Unit affinity_target(Use use, const std::string& letter) {
  return choice<Unit>(use, letter, {{"l", Unit::hwthread}, {"p", Unit::core}, {"n", Unit::numa}});
}

void set_cores(Use use) { use.options.spread.ranks_per_node = count(use); }
void set_lines(Use use) { use.options.console.label_pattern = "[%r]"; }
void set_affinity(Use use) { set_affinity_layout({use.options, use.section, use.flag, {"spr"}}); }
void avoid_busy_cores(Use use) { use.options.dialect.avoids_busy_cores = true; }

void set_debug(Use use) {
  use.options.verbose = use.values.empty() || number(use, use.values[0], 0, kLastDebugLevel) > 0;
}

void set_password(Use use) {
  if (!use.options.dialect.is_on_windows) {
    throw ConfigError(fmt::format(
        "{} is for Windows. -pwdfile FILE gives an account's password, and -phrase the managers'.", use.flag));
  }
  use.options.account.password = use.values[0];
}

void save_credentials(Use use) { use.options.account.saves_password = true; }

void add_job_host(Use use) {
  for (Host& host : parse_host_list(use.values[0], use.flag)) use.options.job.hosts.push_back(std::move(host));
  use.options.dialect.has_global_hosts = true;
}

void add_job_host_file(Use use) {
  for (Host& host : parse_host_file(read_text_file(use.values[0], "host file"), use.values[0]))
    use.options.job.hosts.push_back(std::move(host));
  use.options.dialect.has_global_hosts = true;
}

// MPICH2's "auto", or "user:1,3".
void set_mpich2_binding(Use use) {
  const bool is_automatic = lower_case(use.values[0]) == "auto";
  if (!is_automatic && !lower_case(use.values[0]).starts_with("user:"))
    throw ConfigError(fmt::format("{} takes auto or user:PROCESSORS. -bind-to and -map-by can do more.", use.flag));
  const std::string policy = is_automatic ? "core" : use.values[0];
  apply_placement_key({use.options, use.section, use.flag, {"hwloc_base_binding_policy", policy}});
}

void ignore(Use /*use*/) {}

void ignore_log_file(Use use) { log::warning("{} has no effect. -verbose writes to stderr.", use.flag); }

void refuse_delegation(Use use) {
  throw ConfigError(
      fmt::format("{} is not supported: other nodes need the account's password. Save it once with "
                  "mpiexec -register.",
                  use.flag));
}

void refuse_tracing(Use use) {
  throw ConfigError(
      fmt::format("{} is for Microsoft's event tracing. Here, -trace FILE.json writes a timeline.", use.flag));
}

void refuse_file(Use use) {
  throw ConfigError(
      fmt::format("{} is not supported. -configfile FILE gives sections, and mpich.yaml the settings.", use.flag));
}

// clang-format off
constexpr Flag kMicrosoft[] = {
    {"cores", "N", nullptr, theirs<set_cores>},
    {"lines", "", nullptr, theirs<set_lines>},
    {"affinity,a", "", nullptr, theirs<set_affinity>},
    {"affinity_layout,al", "LAYOUT", nullptr, theirs<set_affinity_layout>},
    {"affinity_auto,aa", "", nullptr, theirs<avoid_busy_cores>},
    {"debug,d", "[LEVEL]", nullptr, set_debug, count_optional_number},
    {"pwd", "PASSWORD", nullptr, theirs<set_password>},
    {"savecreds,saveCreds", "", nullptr, theirs<save_credentials>},
    {"unicode", "", nullptr, theirs<ignore>},
    {"logfile,logFile", "FILE", nullptr, theirs<ignore_log_file>},
    {"gmachinefile", "FILE", nullptr, theirs<add_job_host_file>},
    {"ghost", "HOST", nullptr, add_job_host},
    {"job", "NAME", nullptr, ignore},
    {"binding", "SCHEME", nullptr, set_mpich2_binding},
    {"nompi,nopopup_debug,localroot,plaintext,nocolor,nomapping", "", nullptr, ignore},
    {"delegate,impersonate", "", nullptr, refuse_delegation},
    {"tracefile,tracemax", "", nullptr, refuse_tracing},
    {"file,smpdfile", "", nullptr, refuse_file},
};
// clang-format on

bool names_hosts(const SectionOptions& section) { return !section.hosts.empty(); }

}  // namespace

std::span<const Flag> microsoft_flags() { return kMicrosoft; }

// LAYOUT[:TARGET] or LAYOUT:STRIDE:TARGET
void set_affinity_layout(const FlagUse& use) {
  const std::vector<std::string> parts = split(use.values[0], ':');
  if (parts.empty() || parts.size() > 3)
    throw ConfigError(fmt::format("{} takes LAYOUT[:STRIDE][:TARGET], such as seq:P.", use.flag));
  const auto layout = choice<AffinityLayout>(use, parts[0],
                                             {{"0", AffinityLayout::none},
                                              {"1", AffinityLayout::spread},
                                              {"spr", AffinityLayout::spread},
                                              {"2", AffinityLayout::sequential},
                                              {"seq", AffinityLayout::sequential},
                                              {"3", AffinityLayout::balanced},
                                              {"bal", AffinityLayout::balanced}});
  const Unit target = parts.size() > 1 ? affinity_target(use, parts.back()) : Unit::hwthread;
  const Unit stride = parts.size() > 1 ? affinity_target(use, parts[1]) : target;
  BindingPolicy& binding = use.options.binding;
  binding.bind_to = layout == AffinityLayout::none ? Unit::none : target;
  binding.map_by = layout == AffinityLayout::none         ? Unit::unspecified
                   : layout == AffinityLayout::sequential ? stride
                                                          : Unit::numa;
  binding.rank_by = layout == AffinityLayout::balanced ? Unit::core : Unit::unspecified;
}

void settle_microsoft_defaults(Options& options) {
  const Dialect& dialect = options.dialect;
  std::vector<SectionOptions>& sections = options.sections;
  if (options.account.saves_password && !options.account.password)
    throw ConfigError("-saveCreds needs -pwd. mpiexec -register asks for the password instead.");
  if (dialect.avoids_busy_cores) {
    options.binding = {.bind_to = Unit::none};
    log::warning("with -affinity_auto the ranks stay unbound, since other jobs' cores are not known.");
  }

  // Microsoft's and MPICH2's hosts are their section's, even in the first.
  const bool shares_first_hosts = !options.job.hosts.empty() && !dialect.has_global_hosts &&
                                  !std::all_of(sections.begin() + 1, sections.end(), names_hosts);
  if (shares_first_hosts && dialect.is_microsofts && !names_hosts(sections.front())) {
    sections.front().hosts = std::exchange(options.job.hosts, {});
  } else if (shares_first_hosts && dialect.is_on_windows) {
    log::warning(
        "the first section's hosts serve the later sections too. Write /hosts or /machinefile for Microsoft's "
        "meaning, or -gmachinefile to say that this is meant.");
  }

  const bool has_count =
      std::ranges::any_of(sections, [](const SectionOptions& section) { return section.count != 0; });
  if (dialect.is_microsofts) {
    for (SectionOptions& section : sections) section.count = section.count == 0 ? kFreeSlots : section.count;
  } else if (dialect.is_on_windows && dialect.has_capital_n && !has_count) {
    log::warning(
        "-N gives the ranks of each node here, and not of the job as under Microsoft MPI. For that, write -n.");
  }
}

}  // namespace tessera::manager
