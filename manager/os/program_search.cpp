#include "manager/os/program_search.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include "manager/os/system.hpp"
#include "support/os/environment.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

bool has_folder_part(const std::string& name) { return to_path(name).has_parent_path(); }

ProgramError explain_unrunnable(const std::string& name, const std::string& folder,
                                const std::vector<std::string>& candidates) {
  namespace fs = std::filesystem;
  for (const std::string& file : candidates) {
    std::error_code error;
    const fs::file_status status = fs::status(to_path(file), error);
    if (fs::is_regular_file(status)) return {1, fmt::format("no permission to run \"{}\". Is it executable?", file)};
    if (!has_folder_part(name)) continue;
    if (fs::is_directory(status)) return {1, fmt::format("\"{}\" is a folder, not a program.", name)};
    if (error == std::errc::permission_denied) return {1, fmt::format("no permission to reach \"{}\".", file)};
  }
  std::string where;
  if (!has_folder_part(name)) {
    where = fmt::format(" in the PATH or in {}", folder);
  } else if (!to_path(name).is_absolute() && !is_network_path(name)) {
    where = fmt::format(" in {}", folder);
  }
  return {kMissingProgramStatus, fmt::format("the program \"{}\" was not found{}.", name, where)};
}

}  // namespace

std::string find_program(const std::string& name, const std::string& folder,
                         const std::vector<std::string>& search_path, std::string_view path_variable) {
  std::vector<std::string> places;  // an empty one is the working folder
  if (!has_folder_part(name)) {
    places = search_path;
    if (kOnWindows) places.emplace_back();
    for (std::string& place : split(path_variable, kPathSeparator)) places.push_back(std::move(place));
  }
  places.emplace_back();
  std::vector<std::string> candidates;
  for (const std::string& place : places) {
    candidates.push_back(path_from(path_from(folder, place), name));
    if (std::optional<std::string> file = runnable_file(candidates.back())) return std::move(*file);
  }
  throw explain_unrunnable(name, folder, candidates);
}

std::string find_own_program(const std::string& name, const std::vector<std::string>& search_path) {
  return find_program(name, to_utf8(std::filesystem::current_path()), search_path,
                      environment_variable("PATH").value_or(""));
}

}  // namespace tessera::manager
