#include "manager/mpiexec/cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <initializer_list>
#include <utility>

#include "manager/mpiexec/cli/text_file.hpp"
#include "manager/mpiexec/launch/hosts.hpp"
#include "manager/os/system.hpp"
#include "protocol/job_variables.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using Use = const FlagUse&;
using Values = std::span<const std::string>;

constexpr int kLargestPort = 65535;
constexpr int kNormalPriority = 2;
constexpr double kLongestTimeout = 1e9;

int number(Use use, std::string_view text, int least, int most) {
  const std::optional<std::int64_t> value = parse_integer(text);
  if (!value || *value < least || *value > most) {
    throw ConfigError(fmt::format("{} needs a number from {} to {}, not \"{}\".", use.flag, least, most, text));
  }
  return static_cast<int>(*value);
}

int count(Use use) { return number(use, use.values[0], 1, kMostRanks); }

template <class Value>
Value choice(Use use, std::string_view text, std::initializer_list<std::pair<const char*, Value>> choices) {
  std::vector<std::string> names;
  for (const auto& [name, value] : choices) {
    if (lower_case(text) == name) return value;
    names.emplace_back(name);
  }
  throw ConfigError(fmt::format("{} has no choice \"{}\".{} It takes: {}.", use.flag, text, did_you_mean(text, names),
                                join(names, ", ")));
}

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

// Host lists before the first program hold for the whole job, and later ones for their section.
std::vector<NodeEntry>& listed_hosts(Use use) {
  return use.options.sections.size() == 1 ? use.options.job.hosts : use.section.hosts;
}

// In the Windows form, "-hosts 2 a 1 b 3", each host's number may be left out.
std::size_t count_hosts_values(Values following) {
  const std::int64_t hosts = following.empty() ? 0 : parse_integer(following[0]).value_or(0);
  std::size_t used = 1;
  for (std::int64_t host = 0; host < hosts && used <= following.size(); ++host) {
    ++used;
    if (used < following.size() && parse_integer(following[used])) ++used;
  }
  return used;
}

void add_hosts(Use use) {
  std::vector<NodeEntry>& hosts = listed_hosts(use);
  if (!parse_integer(use.values[0])) return append(hosts, parse_host_list(use.values[0], use.flag));
  count(use);
  for (std::size_t i = 1; i < use.values.size(); ++i) {
    if (i > 1 && parse_integer(use.values[i])) {
      hosts.back().slots = number(use, use.values[i], 1, kMostRanks);
    } else {
      append(hosts, parse_host_list(use.values[i], use.flag));
    }
  }
}

void add_host_file(Use use) {
  append(listed_hosts(use), parse_host_file(read_text_file(use.values[0], "host file"), use.values[0]));
}

std::size_t count_variable_values(Values following) {
  return !following.empty() && following[0].find('=') != std::string::npos ? 1 : 2;
}

void add_variable(Use use, Scope& scope) {
  const std::size_t equals = use.values[0].find('=');
  const std::string name = use.values[0].substr(0, equals);
  if (name.empty()) throw ConfigError(fmt::format("{} needs the name of a variable.", use.flag));
  if (use.values.size() == 2) return scope.variables.push_back({name, use.values[1]});
  if (equals != std::string::npos) return scope.variables.push_back({name, use.values[0].substr(equals + 1)});
  if (auto value = environment_variable(name.c_str())) scope.variables.push_back({name, std::move(*value)});
}

void set_initial_handler(Use use) {
  if (std::ranges::find(kInitialHandlerNames, lower_case(use.values[0])) == kInitialHandlerNames.end()) {
    throw ConfigError(fmt::format("{} must be mpi_errors_are_fatal, mpi_errors_abort or mpi_errors_return, not \"{}\".",
                                  use.flag, use.values[0]));
  }
  use.section.variables.push_back({kInitialHandlerVariable, use.values[0]});
}

void limit_variables(Scope& scope, std::string_view names) {
  if (!scope.only_pass_on) scope.only_pass_on.emplace();
  append(*scope.only_pass_on, split(names, ','));
}

Unit unit(Use use, std::string_view text) {
  return choice<Unit>(
      use, text, {{"core", Unit::core}, {"socket", Unit::socket}, {"package", Unit::socket}, {"none", Unit::none}});
}

// Open MPI's modifiers after a colon, such as "overload-allowed", permit what is always permitted here.
void set_binding(Use use) { use.options.binding.bind_to = unit(use, use.values[0].substr(0, use.values[0].find(':'))); }

void set_mapping(Use use) {
  Options& options = use.options;
  std::vector<std::string> parts = split(lower_case(use.values[0]), ':');
  std::erase(parts, "oversubscribe");
  if (!parts.empty() && parts.back().starts_with("pe=")) {
    options.binding.cores_per_rank = number(use, parts.back().substr(3), 1, kMostRanks);
    parts.pop_back();
  }
  if (parts.size() == 3 && parts[0] == "ppr" && parts[2] == "node") {
    options.spread.ranks_per_node = number(use, parts[1], 1, kMostRanks);
  } else if (!parts.empty()) {
    const std::string kind = join(parts, ":");
    options.spread.by_node = kind == "node";
    options.binding.map_by = choice<Unit>(use, kind,
                                          {{"core", Unit::core},
                                           {"socket", Unit::socket},
                                           {"package", Unit::socket},
                                           {"slot", Unit::unspecified},
                                           {"node", Unit::unspecified},
                                           {"ppr:N:node", Unit::unspecified}});
  }
}

void set_route(Use use) {
  use.options.route = choice<RouteKind>(
      use, use.values[0],
      {{"smpd", RouteKind::smpd}, {"ssh", RouteKind::ssh}, {"slurm", RouteKind::slurm}, {"fork", RouteKind::local}});
}

void set_port(Use use) {
  use.options.overrides.push_back({"smpd.port", std::to_string(number(use, use.values[0], 1, kLargestPort))});
  use.options.always_use_manager = true;
}

void set_input(Use use) {
  use.options.console.input_rank = lower_case(use.values[0]) == "none" ? -1 : number(use, use.values[0], 0, kMostRanks);
}

// MPICH2's names for its channels.
void set_channel(Use use) {
  std::string transport = lower_case(use.values[0]);
  if (transport == "sock") transport = "tcp";
  if (transport == "nemesis" || transport == "ssm" || transport == "auto") transport = "shm,tcp";
  use.options.overrides.push_back({"transport", transport});
}

void nothing(Use /*use*/) {}

// clang-format off
constexpr Flag kCount[] = {
    {"n,np,c", "N", "Start N ranks of this section's program", [](Use use) { use.section.count = count(use); }},
    {"configfile", "FILE", "Read sections from FILE, one a line", nullptr},
};

constexpr Flag kWhere[] = {
    {"host,H", "LIST", "This section's hosts, as in a,b:2",
     [](Use use) { append(use.section.hosts, parse_host_list(use.values[0], use.flag)); }},
    {"hosts", "LIST", "The job's hosts, as in a,b:2 or 2 a 1 b 2", add_hosts, count_hosts_values},
    {"f,machinefile,hostfile", "FILE", "The job's hosts, one a line", add_host_file},
    {"ppn,npernode,N,perhost", "N", "Place N ranks on each node", [](Use use) { use.options.spread.ranks_per_node = count(use); }},
    {"localonly", "", "Run every rank on this machine", [](Use use) { use.options.route = RouteKind::local; }},
    {"launcher", "NAME", "Reach the nodes by smpd, ssh or slurm", set_route},
    {"launcher-exec", "PROGRAM", "Use PROGRAM as ssh or srun", [](Use use) { use.options.route_program = use.values[0]; }},
    {"stage", "", "Copy the program to each node for the job", [](Use use) { use.options.stage_programs = true; }},
    {"stage-file", "FILE", "Copy FILE too; ranks then work in the folder of copies",
     [](Use use) { use.options.staged_files.push_back(use.values[0]); }},
};

constexpr Flag kEnvironment[] = {
    {"env", "NAME VALUE", "Set a variable for this section", [](Use use) { add_variable(use, use.section); }, count_variable_values},
    {"genv", "NAME VALUE", "Set a variable for the job; also NAME=VALUE", [](Use use) { add_variable(use, use.options.job); }, count_variable_values},
    {"x", "NAME[=VALUE]", "Pass on or set a variable for the job", [](Use use) { add_variable(use, use.options.job); }},
    {"envlist", "NAMES", "Pass on only these variables to this section", [](Use use) { limit_variables(use.section, use.values[0]); }},
    {"genvlist", "NAMES", "The same for the job", [](Use use) { limit_variables(use.options.job, use.values[0]); }},
    {"envnone", "", "Pass on no variables to this section", [](Use use) { limit_variables(use.section, ""); }},
    {"genvnone", "", "The same for the job", [](Use use) { limit_variables(use.options.job, ""); }},
    {"wdir,dir,wd", "FOLDER", "This section's working folder", [](Use use) { use.section.folder = use.values[0]; }},
    {"gwdir,gdir", "FOLDER", "The job's working folder", [](Use use) { use.options.job.folder = use.values[0]; }},
    {"path", "FOLDERS", "Look here first for this section's program",
     [](Use use) { append(use.section.search_path, split(use.values[0], kPathSeparator)); }},
    {"gpath", "FOLDERS", "The same for the job",
     [](Use use) { append(use.options.job.search_path, split(use.values[0], kPathSeparator)); }},
    {"map", "Z:\\\\HOST\\SHARE", "Windows: give the ranks a drive for a shared folder",
     [](Use use) { append(use.options.drives, parse_drives(use.values[0])); }},
    {"mapall", "", "Windows: give the ranks all of your mapped drives", [](Use use) { use.options.maps_all_drives = true; }},
    {"keep-mpi", "", "Leave programs on the MPI library that they were linked with", [](Use use) { use.options.keeps_mpi = true; }},
    {"initial-errhandler", "NAME", "The error handler that this section starts with, such as mpi_errors_return", set_initial_handler},
    {"memory-alloc-kinds", "KINDS", nullptr, nothing},
    {"envall,genvall", "", nullptr, nothing},
};

constexpr Flag kAccount[] = {
    {"user", "NAME", "Run as NAME, and ask for the password", [](Use use) { use.options.account.user = use.values[0]; }},
    {"logon", "", "Ask for an account and its password", [](Use use) { use.options.account.ask_for_user = true; }},
    {"pwdfile", "FILE", "Read the account and its password, a line each", [](Use use) { use.options.account.password_file = use.values[0]; }},
    {"noprompt", "", "Fail rather than ask for anything", [](Use use) { use.options.account.never_ask = true; }},
    {"register", "", "Windows: save an account and its password for later jobs", [](Use use) { use.options.account.task = AccountTask::save; }},
    {"remove", "", "Windows: forget the saved account", [](Use use) { use.options.account.task = AccountTask::remove; }},
    {"validate", "", "Windows: check the saved account on this machine", [](Use use) { use.options.account.task = AccountTask::validate; }},
    {"whoami", "", "Show the account that jobs run under", [](Use use) { use.options.account.task = AccountTask::show; }},
    {"port", "N", "The managers' port; even a local job goes through smpd", set_port},
    {"phrase", "TEXT", "The managers' password, where no smpd runs here", [](Use use) { use.options.phrase = use.values[0]; }},
};

constexpr Flag kConsole[] = {
    {"l,prepend-rank,tag-output", "", "Start each line with its rank", [](Use use) { use.options.console.labels = true; }},
    {"outfile-pattern", "PATTERN", "Write stdout to files; %r is the rank and %h the host",
     [](Use use) { use.options.console.output_pattern = use.values[0]; }},
    {"errfile-pattern", "PATTERN", "The same for stderr", [](Use use) { use.options.console.error_pattern = use.values[0]; }},
    {"stdin", "RANK|none", "Which rank reads stdin (0)", set_input},
    {"exitcodes,print-all-exitcodes", "", "List every rank's exit status", [](Use use) { use.options.report_exit_codes = true; }},
    {"verbose,v", "", "Say what mpiexec does", [](Use use) { use.options.verbose = true; }},
    {"version,V", "", "Show the version", [](Use use) { use.options.wants_version = true; }},
    {"help,h,?", "", "Show this", [](Use use) { use.options.wants_help = true; }},
};

constexpr Flag kPlacement[] = {
    {"bind-to", "core|socket|none", "Bind each rank", set_binding},
    {"map-by", "HOW", "core, socket, node or ppr:N:node, then perhaps :PE=CORES", set_mapping},
    {"cpus-per-rank,cpus-per-proc", "N", "Bind each rank to N cores", [](Use use) { use.options.binding.cores_per_rank = count(use); }},
    {"report-bindings", "", "Say where each rank is bound", [](Use use) { use.options.report_bindings = true; }},
    {"oversubscribe,allow-run-as-root", "", nullptr, nothing},
};

constexpr Flag kControl[] = {
    {"timeout", "SECONDS", "End the job after this long, with status 124",
     [](Use use) { use.options.timeout_seconds = parse_timeout(use.values[0], use.flag); }},
    {"priority", "0-4", "From idle to high; 2 is normal",
     [](Use use) { use.options.priority = number(use, use.values[0], 0, 2 * kNormalPriority) - kNormalPriority; }},
    {"mca,gmca", "KEY VALUE", "Change a setting; mpictl info lists them",
     [](Use use) { use.options.overrides.push_back({use.values[0], use.values[1]}); }},
    {"channel", "NAME", "An old name for --mca transport", set_channel},
};

constexpr Flag kProfiling[] = {
    {"profile", "", "Print the time, calls and bytes of each MPI function", [](Use use) { use.options.profiling.profile = true; }},
    {"trace", "FILE.json", "Write a timeline that Perfetto opens", [](Use use) { use.options.profiling.trace_file = use.values[0]; }},
    {"report", "FILE.html", "Write a page with the profile and the traffic between ranks",
     [](Use use) { use.options.profiling.report_file = use.values[0]; }},
    {"check", "", "Find mistakes in the use of MPI that happen to work", [](Use use) { use.options.profiling.check = true; }},
};

constexpr FlagGroup kGroups[] = {
    {"How many", kCount},
    {"Where", kWhere},
    {"Environment", kEnvironment},
    {"Account and manager", kAccount},
    {"Console", kConsole},
    {"Placement", kPlacement},
    {"Control", kControl},
    {"Looking inside", kProfiling},
};
// clang-format on

}  // namespace

std::span<const FlagGroup> flag_groups() { return kGroups; }

double parse_timeout(std::string_view text, std::string_view origin) {
  text = trim(text);
  double seconds = -1;
  const char* const end = text.data() + text.size();
  if (std::from_chars(text.data(), end, seconds).ptr != end || !(seconds >= 0)) {
    throw ConfigError(fmt::format("{} needs a number of seconds, not \"{}\".", origin, text));
  }
  return std::min(seconds, kLongestTimeout);
}

}  // namespace tessera::manager
