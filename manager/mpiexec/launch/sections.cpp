#include "manager/mpiexec/launch/sections.hpp"

#include <algorithm>
#include <utility>

#include "manager/os/system.hpp"
#include "manager/os/working_folder.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// Windows heeds no case in a variable's name, and spells PATH as Path.
void respell(std::string& name) {
  for (const Variable& variable : environment_variables()) {
    if (lower_case(variable.name) == lower_case(name)) name = variable.name;
  }
}

template <class Item>
std::vector<Item> joined(std::vector<Item> first, const std::vector<Item>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace

std::string from_folder(const std::string& base, const std::string& path) {
  const bool is_rooted = path.starts_with('/') || path.starts_with('\\') || path.find(':') == 1;
  return is_rooted ? path : to_utf8(to_path(base) / to_path(path));
}

std::vector<Variable> variables_passed_on(const std::vector<Section>& sections, const Settings& settings) {
  std::vector<Variable> variables = environment_variables();
  std::erase_if(variables, [&](const Variable& variable) {
    return std::ranges::none_of(sections,
                                [&](const Section& section) { return section.command.passes(variable.name); });
  });
  // Ranks may work in another folder than the one from which these paths were meant.
  const auto anchor = [](std::string& path) {
    if (!path.empty() && from_folder(".", path) != path) path = from_folder(working_folder(), path);
  };
  for (Variable& variable : variables) {
    if (variable.name == "TESSERA_CONFIG") anchor(variable.value);
    if (variable.name != settings.origin("plugin_path")) continue;
    std::vector<std::string> folders = settings.list("plugin_path");
    std::ranges::for_each(folders, anchor);
    variable.value = join(folders, ",");
  }
  return variables;
}

std::vector<Section> sections_from_options(const Options& options, const Settings& settings) {
  std::vector<Section> sections;
  for (const SectionOptions& given : options.sections) {
    const std::optional<std::string>& folder = given.folder ? given.folder : options.job.folder;
    const auto& only = given.only_pass_on ? given.only_pass_on : options.job.only_pass_on;
    const bool is_rooted = folder && from_folder(".", *folder) == *folder;
    Command command{.program = given.command.front(),
                    .arguments = {given.command.begin() + 1, given.command.end()},
                    .folder = !folder ? working_folder() : from_folder(is_rooted ? "" : working_folder(), *folder),
                    .folder_was_asked_for = folder.has_value(),
                    .search_path = joined(given.search_path, options.job.search_path),
                    .passes_all = !only,
                    .passed_names = only.value_or(std::vector<std::string>()),
                    .given = joined(joined(options.job.variables, given.variables), settings.override_variables()),
                    .held_back = joined(options.job.held_back, given.held_back)};
    if (kOnWindows) {
      std::ranges::for_each(command.passed_names, respell);
      std::ranges::for_each(command.held_back, respell);
    }
    sections.push_back({std::move(command), given.count, given.hosts});
  }
  return sections;
}

}  // namespace tessera::manager
