#include "manager/agent/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <utility>

#include "core/config/settings_file.hpp"
#include "manager/agent/slurm_variables.hpp"
#include "manager/agent/stage.hpp"
#include "manager/io/system.hpp"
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

// They belong to a job that mpiexec itself was started from.
constexpr auto kOuterJobsPrefixes =
    std::to_array<std::string_view>({"PMI_", "PMIX_", "OMPI_COMM_WORLD_", "MPI_LOCAL", "MPI_NODE_", "MPI_INSIDE_RANK"});

std::string key_of(std::string_view name) { return kOnWindows ? upper_case(name) : std::string(name); }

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
  if (is_among(kAccountsOwn, variable.name) && !is_callers_account(world)) return false;
  if (world.from_windows != kOnWindows) return !is_among(kNodesOwn, variable.name);
  return variable.name != "TESSERA_CONFIG" || is_present(variable.value);
}

// Why a rank cannot work there, or nothing.
std::error_code check_folder(const std::string& folder) {
  std::error_code error;
  // The dot takes the right to enter it.
  if (fs::is_directory(to_path(folder) / ".", error) || error) return error;
  return std::make_error_code(std::errc::not_a_directory);
}

std::string choose_folder(const Command& command, const Prepare& world, const Stage& stage) {
  if (command.folder_was_asked_for) return command.folder;
  if (stage.has_other_files()) return stage.folder();
  if (world.from_windows != kOnWindows) return home_folder().value_or(".");
  if (!stage.folder().empty() && check_folder(command.folder)) return stage.folder();
  return command.folder;
}

bool has_folder_part(const std::string& program) { return to_path(program).has_parent_path(); }

std::vector<std::string> candidate_files(const Command& command, const Program& program) {
  std::vector<std::string> folders;
  if (!has_folder_part(command.program)) {
    folders = command.search_path;
    if (kOnWindows) folders.emplace_back();
    for (std::string& folder : split(program.environment.find("PATH").value_or(""), kPathSeparator)) {
      folders.push_back(std::move(folder));
    }
  }
  folders.emplace_back();
  std::vector<std::string> files;
  files.reserve(folders.size());
  for (const std::string& folder : folders) {
    files.push_back(path_from(path_from(program.folder, folder), command.program));
  }
  return files;
}

Problem explain_unrunnable(const Command& command, const Program& program, const std::vector<std::string>& candidates) {
  for (const std::string& file : candidates) {
    std::error_code error;
    const fs::file_status status = fs::status(to_path(file), error);
    if (fs::is_regular_file(status)) return {1, fmt::format("no permission to run \"{}\". Is it executable?", file)};
    if (!has_folder_part(command.program)) continue;
    if (fs::is_directory(status)) return {1, fmt::format("\"{}\" is a folder, not a program.", command.program)};
    if (error == std::errc::permission_denied) return {1, fmt::format("no permission to reach \"{}\".", file)};
  }
  std::string where;
  if (!has_folder_part(command.program)) {
    where = fmt::format(" in the PATH or in {}", program.folder);
  } else if (!to_path(command.program).is_absolute() && !is_network_path(command.program)) {
    where = fmt::format(" in {}", program.folder);
  }
  return {kMissingProgramStatus, fmt::format("the program \"{}\" was not found{}.", command.program, where)};
}

}  // namespace

void Environment::set(const std::string& name, std::string value) {
  variables_[key_of(name)] = {name, std::move(value)};
}

void Environment::erase(std::string_view name) { variables_.erase(key_of(name)); }

std::optional<std::string> Environment::find(std::string_view name) const {
  const auto found = variables_.find(key_of(name));
  return found != variables_.end() ? std::optional(found->second.value) : std::nullopt;
}

std::vector<std::string> Environment::entries() const {
  std::vector<std::string> entries;
  entries.reserve(variables_.size());
  for (const auto& [key, variable] : variables_) entries.push_back(variable.name + '=' + variable.value);
  return entries;
}

Environment rank_environment(const Command& command, const Prepare& world, const std::vector<Variable>& own) {
  Environment environment;
  for (const Variable& variable : own) {
    if (world.from_windows != kOnWindows || is_among(kNodesOwn, variable.name) ||
        is_among(kMachinesOwn, variable.name)) {
      environment.set(variable.name, variable.value);
    }
  }
  for (const Variable& variable : world.environment) {
    if (command.passes(variable.name) && applies_here(variable, world)) environment.set(variable.name, variable.value);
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

  const std::optional<std::string> staged = stage.copy_of_program(command.program);
  const std::vector<std::string> candidates = staged ? std::vector{*staged} : candidate_files(command, program);
  for (const std::string& candidate : candidates) {
    if (std::optional<std::string> file = runnable_file(candidate)) {
      program.file = std::move(*file);
      // A program that starts itself again, as spawning ones do, must be able to find itself.
      if (staged) program.arguments[0] = program.file;
      return program;
    }
  }
  program.problem = explain_unrunnable(command, program, candidates);
  return program;
}

std::string find_own_program(const std::string& name, const std::vector<std::string>& search_path) {
  const Command command{.program = name, .folder = to_utf8(fs::current_path()), .search_path = search_path};
  const Program program = resolve_program(command, {.from_windows = kOnWindows}, Stage());
  if (program.problem) throw ProgramError(*program.problem);
  return program.file;
}

}  // namespace tessera::manager
