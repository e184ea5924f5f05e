#include "manager/agent/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/config/settings_file.hpp"
#include "manager/agent/program_loading.hpp"
#include "manager/agent/stage.hpp"
#include "manager/os/folder_check.hpp"
#include "manager/os/program_search.hpp"
#include "manager/os/system.hpp"
#include "manager/protocol/slurm_variables.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

// They describe a node or an account, so they mean nothing on another system and no rank goes without them.
constexpr auto kNodesOwn = std::to_array<std::string_view>(
    {"APPDATA",      "COMSPEC",      "HOME",        "HOMEDRIVE",  "HOMEPATH",    "LD_LIBRARY_PATH",
     "LD_PRELOAD",   "LOCALAPPDATA", "LOGNAME",     "PATH",       "PATHEXT",     "PROGRAMDATA",
     "PROGRAMFILES", "SHELL",        "SYSTEMDRIVE", "SYSTEMROOT", "TEMP",        "TESSERA_CONFIG",
     "TMP",          "TMPDIR",       "USER",        "USERNAME",   "USERPROFILE", "WINDIR"});

// Ranks under another account than the caller's keep that account's.
constexpr auto kAccountsOwn =
    std::to_array<std::string_view>({"APPDATA", "HOME", "HOMEDRIVE", "HOMEPATH", "LOCALAPPDATA", "LOGNAME", "SHELL",
                                     "TEMP", "TMP", "TMPDIR", "USER", "USERNAME", "USERPROFILE"});

// They name one machine, or one login session on it.
constexpr auto kMachinesOwn =
    std::to_array<std::string_view>({"COMPUTERNAME", "HOSTNAME", kStandInVariable, "XDG_RUNTIME_DIR"});

// Windows sets them for each machine and each logon, as it does those of an account.
constexpr auto kWindowsOwn = std::to_array<std::string_view>({"ALLUSERSPROFILE",
                                                              "COMMONPROGRAMFILES",
                                                              "COMMONPROGRAMFILES(X86)",
                                                              "COMMONPROGRAMW6432",
                                                              "COMSPEC",
                                                              "LOGONSERVER",
                                                              "NUMBER_OF_PROCESSORS",
                                                              "PROCESSOR_ARCHITECTURE",
                                                              "PROCESSOR_IDENTIFIER",
                                                              "PROCESSOR_LEVEL",
                                                              "PROCESSOR_REVISION",
                                                              "PROGRAMDATA",
                                                              "PROGRAMFILES",
                                                              "PROGRAMFILES(X86)",
                                                              "PROGRAMW6432",
                                                              "PUBLIC",
                                                              "SESSIONNAME",
                                                              "SYSTEMDRIVE",
                                                              "SYSTEMROOT",
                                                              "USERDNSDOMAIN",
                                                              "USERDOMAIN",
                                                              "USERDOMAIN_ROAMINGPROFILE",
                                                              "WINDIR"});

// They belong to a job that mpiexec itself was started from.
constexpr auto kOuterJobsPrefixes = std::to_array<std::string_view>(
    {"PMI_", "PMIX_", "OMPI_COMM_WORLD_", "MPI_AGENT_", "MPI_LOCAL", "MPI_NODE_", "MPI_INSIDE_RANK"});

template <class Names>
bool is_among(const Names& names, std::string_view name) {
  return std::ranges::find(names, upper_case(name)) != names.end();
}

bool is_present(const std::string& path) {
  std::error_code ignored;
  return fs::exists(to_path(path), ignored);
}

bool is_callers_account(const Prepare& world) {
  const std::optional<std::string> own = environment_variable(kOnWindows ? "USERNAME" : "LOGNAME");
  return !own || *own == world.caller;
}

bool applies_here(const Variable& variable, const Prepare& world) {
  const auto starts_name = [&](std::string_view prefix) { return variable.name.starts_with(prefix); };
  if (std::ranges::any_of(kOuterJobsPrefixes, starts_name)) return false;
  if (world.is_controllers_machine) return true;
  if (is_among(kMachinesOwn, variable.name)) return false;
  if (kOnWindows && (is_among(kWindowsOwn, variable.name) || is_among(kAccountsOwn, variable.name))) return false;
  if (is_among(kAccountsOwn, variable.name) && !is_callers_account(world)) return false;
  if (world.from_windows != kOnWindows) return !is_among(kNodesOwn, variable.name);
  return variable.name != "TESSERA_CONFIG" || is_present(variable.value);
}

std::string choose_folder(const Command& command, const Prepare& world, const Stage& stage) {
  if (command.folder_was_asked_for) return command.folder;
  if (stage.has_other_files()) return stage.folder();
  if (world.from_windows != kOnWindows) return home_folder().value_or(".");
  if (!stage.folder().empty() && check_folder(command.folder)) return stage.folder();
  return command.folder;
}

}  // namespace

Environment rank_environment(const Command& command, const Prepare& world, const std::vector<Variable>& own) {
  // Programs there count on what their installers have set for the machine, such as licences and folders of DLLs.
  const bool is_other_windows_node = kOnWindows && !world.is_controllers_machine;
  Environment environment;
  for (const Variable& variable : own) {
    if (is_other_windows_node || world.from_windows != kOnWindows || is_among(kNodesOwn, variable.name) ||
        is_among(kMachinesOwn, variable.name)) {
      environment.set(variable.name, variable.value);
    }
  }
  const std::optional<std::string> own_path = environment.find("PATH");
  for (const Variable& variable : world.environment) {
    if (command.passes(variable.name) && applies_here(variable, world)) environment.set(variable.name, variable.value);
  }
  if (const auto path = environment.find("PATH"); is_other_windows_node && own_path && path && path != own_path) {
    environment.set("PATH", *path + kPathSeparator + *own_path);
  }
  if (std::ranges::count(own, "SLURM_JOB_ID", &Variable::name) != 0) {
    for (const Variable& variable : own) {
      if (is_slurm_node_variable(variable.name)) environment.set(variable.name, variable.value);
    }
  }
  for (const Variable& variable : world.node_variables) environment.set(variable.name, variable.value);
  for (const Variable& variable : command.given) environment.set(variable.name, variable.value);
  return environment;
}

Program resolve_program(const Command& command, const Prepare& world, const Stage& stage) {
  Program program{.arguments = {command.program},
                  .folder = choose_folder(command, world, stage),
                  .environment = rank_environment(command, world, environment_variables())};
  program.arguments.insert(program.arguments.end(), command.arguments.begin(), command.arguments.end());
  if (const std::error_code error = check_folder(program.folder)) {
    program.problem = {1, fmt::format("cannot work in the folder \"{}\": {}.", program.folder, error.message())};
    return program;
  }
  program.folder = absolute_path(program.folder);
  if (program.environment.find("PWD") && (command.folder_was_asked_for || program.folder != command.folder)) {
    program.environment.set("PWD", program.folder);
  }
  // Python would keep what it prints back from a pipe, and lose it in a crash.
  if (!program.environment.find("PYTHONUNBUFFERED")) program.environment.set("PYTHONUNBUFFERED", "1");
  if (!stage.folder().empty()) program.environment.set("MPI_STAGE_DIR", stage.folder());
  choose_mpi_library(program.environment, world.keeps_mpi);

  const std::optional<std::string> staged = stage.copy_of_program(command.program);
  try {
    program.file = find_program(staged.value_or(command.program), program.folder, command.search_path,
                                program.environment.find("PATH").value_or(""));
    if (!world.keeps_mpi) check_mpi_library(program.file, program.environment);
    // A program that starts itself again, as spawning ones do, must be able to find itself.
    if (staged) program.arguments[0] = program.file;
  } catch (const ProgramError& error) {
    program.problem = {error.status(), error.what()};
  }
  return program;
}

}  // namespace tessera::manager
