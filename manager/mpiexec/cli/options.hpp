#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
#include "manager/protocol/job_messages.hpp"

// What the user has asked of mpiexec.
namespace tessera::manager {

constexpr int kMostRanks = 1 << 20;
// "-n *": a rank for each slot that the other sections leave.
constexpr int kFreeSlots = -1;

struct Host {
  // As many as its agent finds room for.
  static constexpr int kCounted = -1;

  std::string name;
  int slots = 1;
  int busy_slots = 0;  // taken by other jobs
  int max_slots = kMostRanks;
};

// Flags that may be given for the whole job or for one section.
struct Scope {
  std::vector<Host> hosts;
  std::optional<std::string> folder;
  std::vector<std::string> search_path;
  std::vector<Variable> variables;
  std::optional<std::vector<std::string>> only_pass_on;
  std::vector<std::string> held_back;
};

struct SectionOptions : Scope {
  int count = 0;  // 0: as many as there are slots
  std::vector<std::string> command;
};

// How ranks are shared out among hosts.
struct Spread {
  enum class Numbering { as_placed, host_by_host, round_robin };

  int ranks_per_node = 0;  // 0: as its slots say
  bool by_node = false;
  Numbering numbering = Numbering::as_placed;
  bool may_oversubscribe = true;
  bool avoids_this_machine = false;
  bool hwthreads_are_slots = false;
};

// In a pattern, %r is the rank, %h its host, %g its world and %t the time.
struct ConsoleOptions {
  std::string label_pattern;
  bool has_timestamps = false;
  bool merges_stderr = false;
  std::string output_pattern;
  std::string error_pattern;

  // Open MPI's --output-filename.
  struct Folder {
    std::string path;
    bool has_job_level = true;
    bool copies_to_console = true;
  } folder;

  bool input_was_asked_for = false;
  bool all_take_input = false;
  std::vector<std::uint32_t> input_ranks{0};
};

// What to do instead of running a job.
enum class AccountTask { none, save, remove, validate, show };

struct AccountOptions {
  AccountTask task = AccountTask::none;
  std::string user;
  bool ask_for_user = false;
  std::string password_file;
  std::optional<std::string> password;  // Microsoft's -pwd
  bool saves_password = false;
  bool never_ask = false;
};

struct ProfilingOptions {
  bool profile = false;
  bool check = false;
  std::optional<std::string> trace_file;
  std::optional<std::string> report_file;
};

enum class RouteKind { automatic, local, smpd, ssh, slurm };

enum class Scheduler { automatic, none, slurm, pbs, lsf, grid_engine };

// Microsoft's mpiexec shares many of our flags, and reads a few of them otherwise.
struct Dialect {
  bool is_on_windows = false;
  bool is_microsofts = false;  // the command line has a slash, or a flag that only that mpiexec takes
  bool has_global_hosts = false;
  bool has_capital_n = false;
  bool avoids_busy_cores = false;
};

struct Options {
  std::string job_id;  // no flag gives it
  Scope job;
  std::vector<SectionOptions> sections;
  std::vector<Override> overrides;
  Dialect dialect;

  RouteKind route = RouteKind::automatic;
  Scheduler scheduler = Scheduler::automatic;
  std::string route_program;
  bool always_use_manager = false;
  std::optional<std::string> phrase;
  AccountOptions account;

  std::vector<Drive> drives;
  bool maps_all_drives = false;
  bool keeps_mpi = false;
  bool stage_programs = false;
  std::vector<std::string> staged_files;

  Spread spread;
  BindingPolicy binding;
  bool report_bindings = false;
  bool report_map = false;
  bool waits = false;                  // for free slots
  bool asks_to_oversubscribe = false;  // in so many words
  bool is_probe = false;               // mpictl check only tries the nodes out
  int universe_size = 0;               // 0: the hosts' slots
  int priority = 0;
  double timeout_seconds = 0;  // 0: none

  ProfilingOptions profiling;
  ConsoleOptions console;
  bool detaches = false;
  bool report_exit_codes = false;
  bool verbose = false;
  bool wants_help = false;
  bool wants_version = false;
};

}  // namespace tessera::manager
