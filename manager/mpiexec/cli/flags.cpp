#include "manager/mpiexec/cli/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "manager/mpiexec/cli/flag_values.hpp"
#include "manager/mpiexec/cli/microsoft_flags.hpp"
#include "manager/mpiexec/cli/placement_flags.hpp"
#include "manager/mpiexec/cli/text_file.hpp"
#include "manager/mpiexec/launch/hosts.hpp"
#include "manager/os/system.hpp"
#include "protocol/job_variables.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

using Values = std::span<const std::string>;

constexpr int kLargestPort = 65535;
constexpr int kNormalPriority = 2;
constexpr double kLongestTimeout = 1e9;

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

// Host lists before the first program hold for the whole job, and later ones for their section.
std::vector<Host>& listed_hosts(Use use) {
  return use.options.sections.size() == 1 ? use.options.job.hosts : use.section.hosts;
}

// In the Windows form, "-hosts 2 a 1 b 3", each host's number may be left out.
std::size_t count_hosts_values(Values following) {
  const std::int64_t hosts = following.empty() ? 0 : parse_integer(following[0]).value_or(0);
  std::size_t used = 1;
  for (std::int64_t host = 0; host < hosts && used <= following.size(); ++host) {
    ++used;
    if (used < following.size() && parse_integer(following[used].substr(0, following[used].find(',')))) ++used;
  }
  return used;
}

void add_hosts(Use use) {
  std::vector<Host>& hosts = listed_hosts(use);
  if (!parse_integer(use.values[0])) return append(hosts, parse_host_list(use.values[0], use.flag));
  count(use);
  std::size_t named_last = 0;
  for (std::size_t i = 1; i < use.values.size(); ++i) {
    if (i > 1 && parse_integer(use.values[i])) {
      for (Host& host : std::span(hosts).subspan(named_last)) host.slots = number(use, use.values[i], 1, kMostRanks);
    } else if (i > 1 && parse_integer(use.values[i].substr(0, use.values[i].find(',')))) {
      throw ConfigError(fmt::format("{} takes no affinity masks, as in \"{}\". -bind-to user:0,1 names processors.",
                                    use.flag, use.values[i]));
    } else {
      named_last = hosts.size();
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

void set_scheduler(Use use) {
  use.options.scheduler = choice<Scheduler>(use, use.values[0],
                                            {{"user", Scheduler::none},
                                             {"slurm", Scheduler::slurm},
                                             {"pbs", Scheduler::pbs},
                                             {"lsf", Scheduler::lsf},
                                             {"sge", Scheduler::grid_engine}});
}

// The other schedulers' own launchers are not used. Their allocations are found all the same.
void set_route(Use use) {
  constexpr RouteKind kUsual = RouteKind::automatic;
  use.options.route = choice<RouteKind>(use, use.values[0],
                                        {{"smpd", RouteKind::smpd},
                                         {"ssh", RouteKind::ssh},
                                         {"rsh", RouteKind::ssh},
                                         {"slurm", RouteKind::slurm},
                                         {"srun", RouteKind::slurm},
                                         {"fork", RouteKind::local},
                                         {"pbs", kUsual},
                                         {"pbsdsh", kUsual},
                                         {"lsf", kUsual},
                                         {"blaunch", kUsual},
                                         {"sge", kUsual},
                                         {"qrsh", kUsual}});
}

// Hydra's SYSTEM and INFINITE both give the default.
void set_universe_size(Use use) {
  const std::string word = lower_case(use.values[0]);
  use.options.universe_size = word == "system" || word == "infinite" ? 0 : count(use);
}

void change_setting(Use use) {
  if (use.values[0].find('=') != std::string::npos)
    throw ConfigError(fmt::format("write {} KEY VALUE, with a space and no equals sign.", use.flag));
  if (!apply_placement_key(use)) use.options.overrides.push_back({use.values[0], use.values[1]});
}

void set_port(Use use) {
  use.options.overrides.push_back({"smpd.port", std::to_string(number(use, use.values[0], 1, kLargestPort))});
  use.options.always_use_manager = true;
}

void set_input(Use use) {
  ConsoleOptions& console = use.options.console;
  const std::string word = lower_case(use.values[0]);
  console.input_was_asked_for = true;
  console.all_take_input = word == "all";
  console.input_ranks.clear();
  if (word != "all" && word != "none") console.input_ranks = number_list(use, word, kMostRanks);
}

void label_with_rank(Use use) { use.options.console.label_pattern = "[%r] "; }

// Open MPI's "FOLDER:nocopy,nojobid".
void set_output_folder(Use use, std::string text) {
  ConsoleOptions::Folder& folder = use.options.console.folder;
  const auto take_ending = [&text](std::string_view word) {
    const std::size_t joint = text.find_last_of(":,");
    if (joint == std::string::npos || lower_case(text.substr(joint + 1)) != word) return false;
    text.erase(joint);
    return true;
  };
  folder.copies_to_console = !take_ending("nocopy");
  folder.has_job_level = !take_ending("nojobid");
  if (take_ending("nocopy")) folder.copies_to_console = false;
  if (text.empty()) throw ConfigError(fmt::format("{} needs the name of a folder.", use.flag));
  folder.path = std::move(text);
}

// Open MPI 5's "--output tag,timestamp,dir=FOLDER".
void set_output(Use use) {
  for (const std::string& word : split(use.values[0], ',')) {
    const std::string name = lower_case(word.substr(0, word.find('=')));
    if ((name == "dir" || name == "directory") && name.size() < word.size()) {
      set_output_folder(use, word.substr(name.size() + 1));
      continue;
    }
    constexpr auto kMerge = [](Use it) { it.options.console.merges_stderr = true; };
    choice<void (*)(Use)>(use, word,
                          {{"tag", label_with_rank},
                           {"rank", label_with_rank},
                           {"timestamp", [](Use it) { it.options.console.has_timestamps = true; }},
                           {"merge", kMerge},
                           {"merge-stderr-to-stdout", kMerge}})(use);
  }
}

// MPICH2's names for its channels.
void set_channel(Use use) {
  std::string transport = lower_case(use.values[0]);
  if (transport == "sock") transport = "tcp";
  if (transport == "nemesis" || transport == "ssm" || transport == "auto") transport = "shm,tcp";
  use.options.overrides.push_back({"transport", transport});
}

void set_count(Use use) { use.section.count = use.values[0] == "*" ? kFreeSlots : count(use); }

// MPICH2's "-localonly 2".
void keep_local(Use use) {
  use.options.route = RouteKind::local;
  if (!use.values.empty()) set_count(use);
}

// MPICH2's level within the class, as in "1:3", is passed over.
void set_priority(Use use) {
  const std::string kind = use.values[0].substr(0, use.values[0].find(':'));
  use.options.priority = number(use, kind, 0, 2 * kNormalPriority) - kNormalPriority;
}

void set_user(Use use) {
  if (use.options.dialect.is_on_windows && use.values[0].size() == 1 && parse_integer(use.values[0])) {
    throw ConfigError(
        fmt::format("{} takes an account's name, and not MPICH2's number of a saved one. One account is saved, "
                    "and serves without a flag.",
                    use.flag));
  }
  use.options.account.user = use.values[0];
}

// Microsoft's -trace takes a filter or nothing, so what follows may be the program.
void set_trace_file(Use use) {
  const std::string name = lower_case(use.values[0]);
  const bool is_no_file = name.starts_with('(') || name.starts_with('-') || name.ends_with(".exe");
  if (use.options.dialect.is_on_windows &&
      (is_no_file || (use.options.dialect.is_microsofts && !name.ends_with(".json"))))
    throw ConfigError(
        fmt::format("{} needs the name of a .json file for the timeline, and takes no filter.", use.flag));
  use.options.profiling.trace_file = use.values[0];
}

void nothing(Use /*use*/) {}

// clang-format off
constexpr Flag kCount[] = {
    {"n,np,c", "N", "Start N ranks of this section's program; * fills the slots", set_count},
    {"configfile,app", "FILE", "Read sections from FILE, one a line", nullptr},
    {"optionfile", "FILE", nullptr, nullptr},
    {"usize", "N", "The value of MPI_UNIVERSE_SIZE", set_universe_size},
};

constexpr Flag kWhere[] = {
    {"host,H", "LIST", "This section's hosts, as in a,b:2",
     [](Use use) { append(use.section.hosts, parse_host_list(use.values[0], use.flag)); }},
    {"hosts", "LIST", "The job's hosts, as in a,b:2 or pc[01-20] or 2 a 1 b 2", add_hosts, count_hosts_values},
    {"f,machinefile,hostfile", "FILE", "The job's hosts, one a line", add_host_file},
    {"machine,default-hostfile", "FILE", nullptr, add_host_file},
    {"hosts-group", "RANGES", nullptr, [](Use use) { append(listed_hosts(use), parse_host_list(use.values[0], use.flag)); }},
    {"grr", "N", nullptr, [](Use use) { use.options.spread.ranks_per_node = count(use); }},
    {"ppn,npernode,N,perhost", "N", "Place N ranks on each node", [](Use use) { use.options.spread.ranks_per_node = count(use); }},
    {"localonly", "", "Run every rank on this machine", keep_local, count_optional_number},
    {"launcher,bootstrap", "NAME", "Reach the nodes by smpd, ssh or slurm", set_route},
    {"rmk", "NAME", "Take the hosts from slurm, pbs, lsf or sge; user ignores an allocation", set_scheduler},
    {"launcher-exec,bootstrap-exec", "PROGRAM", "Use PROGRAM as ssh or srun", [](Use use) { use.options.route_program = use.values[0]; }},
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
    {"envexcl", "NAMES", "Pass on all variables but these to this section", [](Use use) { append(use.section.held_back, split(use.values[0], ',')); }},
    {"genvexcl", "NAMES", "The same for the job", [](Use use) { append(use.options.job.held_back, split(use.values[0], ',')); }},
    {"wdir,dir,wd", "FOLDER", "This section's working folder", [](Use use) { use.section.folder = use.values[0]; }},
    {"gwdir,gdir", "FOLDER", "The job's working folder", [](Use use) { use.options.job.folder = use.values[0]; }},
    {"path", "FOLDERS", "Look here first for this section's program",
     [](Use use) { append(use.section.search_path, split(use.values[0], kPathSeparator)); }},
    {"gpath", "FOLDERS", "The same for the job",
     [](Use use) { append(use.options.job.search_path, split(use.values[0], kPathSeparator)); }},
    {"map,gmap", "Z:\\\\HOST\\SHARE", "Windows: give the ranks a drive for a shared folder",
     [](Use use) { append(use.options.drives, parse_drives(use.values[0])); }},
    {"mapall", "", "Windows: give the ranks all of your mapped drives", [](Use use) { use.options.maps_all_drives = true; }},
    {"keep-mpi", "", "Leave programs on the MPI library that they were linked with", [](Use use) { use.options.keeps_mpi = true; }},
    {"initial-errhandler", "NAME", "The error handler that this section starts with, such as mpi_errors_return", set_initial_handler},
};

constexpr Flag kAccount[] = {
    {"user", "NAME", "Run as NAME, and ask for the password", set_user},
    {"logon", "", "Ask for an account and its password", [](Use use) { use.options.account.ask_for_user = true; }},
    {"pwdfile", "FILE", "Read the account and its password, a line each", [](Use use) { use.options.account.password_file = use.values[0]; }},
    {"noprompt", "", "Fail rather than ask for anything", [](Use use) { use.options.account.never_ask = true; }},
    {"register", "", "Windows: save an account and its password for later jobs", [](Use use) { use.options.account.task = AccountTask::save; }},
    {"remove,unregister", "", "Windows: forget the saved account", [](Use use) { use.options.account.task = AccountTask::remove; }},
    {"validate", "", "Windows: check the saved account on this machine", [](Use use) { use.options.account.task = AccountTask::validate; }},
    {"whoami", "", "Show the account that jobs run under", [](Use use) { use.options.account.task = AccountTask::show; }},
    {"port,p", "N", "The managers' port; even a local job goes through smpd", set_port},
    {"phrase", "TEXT", "The managers' password, where no smpd runs here", [](Use use) { use.options.phrase = use.values[0]; }},
};

constexpr Flag kConsole[] = {
    {"l,prepend-rank,tag-output", "", "Start each line with its rank", label_with_rank},
    {"prepend-pattern", "PATTERN", "Start each line so; %r is the rank, %h the host and %t the time", [](Use use) { use.options.console.label_pattern = use.values[0]; }},
    {"timestamp-output,prepend-timestamp", "", "Start each line with the time", [](Use use) { use.options.console.has_timestamps = true; }},
    {"merge-stderr-to-stdout", "", "Write the ranks' stderr to stdout", [](Use use) { use.options.console.merges_stderr = true; }},
    {"output-filename", "FOLDER", "Also write each rank's output to files in FOLDER", [](Use use) { set_output_folder(use, use.values[0]); }},
    {"output", "WHAT", nullptr, set_output},
    {"outfile-pattern", "PATTERN", "Write stdout to files; %r is the rank and %h the host",
     [](Use use) { use.options.console.output_pattern = use.values[0]; }},
    {"errfile-pattern", "PATTERN", "The same for stderr", [](Use use) { use.options.console.error_pattern = use.values[0]; }},
    {"stdin,s", "RANKS|all|none", "Which ranks read stdin (0)", set_input},
    {"detach", "", "Print the job's id and return; mpictl logs JOB shows its output", [](Use use) { use.options.detaches = true; }},
    {"exitcodes,print-all-exitcodes", "", "List every rank's exit status", [](Use use) { use.options.report_exit_codes = true; }},
    {"verbose,v", "", "Say what mpiexec does", [](Use use) { use.options.verbose = true; }},
    {"quiet,q", "", "Leave out mpiexec's warnings", [](Use use) { use.options.overrides.push_back({"log.level", "error"}); }},
    {"version,V,info", "", "Show the version", [](Use use) { use.options.wants_version = true; }},
    {"help,h,?", "", "Show this", [](Use use) { use.options.wants_help = true; }},
    {"help2,help3,??,???", "", nullptr, [](Use use) { use.options.wants_help = true; }},
};

constexpr Flag kControl[] = {
    {"timeout", "SECONDS", "End the job after this long, with status 124",
     [](Use use) { use.options.timeout_seconds = parse_timeout(use.values[0], use.flag); }},
    {"priority", "0-4", "From idle to high; 2 is normal", set_priority},
    {"mca,gmca", "KEY VALUE", "Change a setting; mpictl info lists them",
     change_setting},
    {"omca,prtemca,pmixmca", "KEY VALUE", nullptr, change_setting},
    {"iface", "NAME", "The network interface for TCP", [](Use use) { use.options.overrides.push_back({"tcp.interfaces", use.values[0]}); }},
    {"channel", "NAME", "An old name for --mca transport", set_channel},
};

constexpr Flag kProfiling[] = {
    {"profile", "", "Print the time, calls and bytes of each MPI function", [](Use use) { use.options.profiling.profile = true; }},
    {"trace", "FILE.json", "Write a timeline that Perfetto opens", set_trace_file},
    {"report", "FILE.html", "Write a page with the profile and the traffic between ranks",
     [](Use use) { use.options.profiling.report_file = use.values[0]; }},
    {"check", "", "Find mistakes in the use of MPI that happen to work", [](Use use) { use.options.profiling.check = true; }},
};

// They ask for what Tessera always does, or concern parts that it does not have.
constexpr Flag kWithoutEffect[] = {
    {"envall,genvall,allow-run-as-root,ordered-output,noprefix,enable-orterun-prefix-by-default,disable-x,disable-hostname-propagation", "", nullptr, nothing},
    {"memory-alloc-kinds,prefix,demux,topolib,localhost", "VALUE", nullptr, nothing},
};
// clang-format on

}  // namespace

std::span<const FlagGroup> flag_groups() {
  static const FlagGroup kGroups[] = {
      {"How many", kCount},          {"Where", kWhere},
      {"Environment", kEnvironment}, {"Account and manager", kAccount},
      {"Console", kConsole},         {"Placement", placement_flags()},
      {"Control", kControl},         {"Looking inside", kProfiling},
      {nullptr, kWithoutEffect},     {nullptr, microsoft_flags()},
  };
  return kGroups;
}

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
