#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"
#include "manager/protocol/job_messages.hpp"

// What the user has asked of mpiexec.
namespace tessera::manager {

constexpr int kMostRanks = 1 << 20;

// Flags that may be given for the whole job or for one section.
struct Scope {
  std::vector<NodeEntry> hosts;
  std::optional<std::string> folder;
  std::vector<std::string> search_path;
  std::vector<Variable> variables;
  std::optional<std::vector<std::string>> only_pass_on;
};

struct SectionOptions : Scope {
  int count = 0;  // 0: as many as there are slots
  std::vector<std::string> command;
};

struct Spread {
  int ranks_per_node = 0;  // 0: as its slots say
  bool by_node = false;
};

struct ConsoleOptions {
  bool labels = false;
  std::string output_pattern;
  std::string error_pattern;
  int input_rank = 0;  // -1: none
};

// What to do instead of running a job.
enum class AccountTask { none, save, remove, validate, show };

struct AccountOptions {
  AccountTask task = AccountTask::none;
  std::string user;
  bool ask_for_user = false;
  std::string password_file;
  bool never_ask = false;
};

struct ProfilingOptions {
  bool profile = false;
  bool check = false;
  std::optional<std::string> trace_file;
  std::optional<std::string> report_file;
};

enum class RouteKind { automatic, local, smpd, ssh, slurm };

struct Options {
  Scope job;
  std::vector<SectionOptions> sections;
  std::vector<Override> overrides;

  RouteKind route = RouteKind::automatic;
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
  int priority = 0;
  double timeout_seconds = 0;  // 0: none

  ProfilingOptions profiling;
  ConsoleOptions console;
  bool report_exit_codes = false;
  bool verbose = false;
  bool wants_help = false;
  bool wants_version = false;
};

}  // namespace tessera::manager
