#include "core/config/settings.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/builtin_settings.hpp"
#include "core/config/open_mpi_keys.hpp"
#include "core/config/setting_values.hpp"
#include "core/config/settings_file.hpp"
#include "core/config/unknown_names.hpp"
#include "core/log/log.hpp"
#include "support/os/installation.hpp"
#include "support/paths.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

using Source = Assignment::Source;

constexpr std::string_view kVariablePrefix = "TESSERA_";
constexpr const char* kConfigVariable = "TESSERA_CONFIG";

bool is_guard(const Setting& setting) { return setting.spec->type == TESSERA_SETTING_GUARD; }

bool assigns(const Assignment& assignment, const Setting& setting) {
  if (assignment.source == Source::variable) return assignment.name == variable_name(setting.name);
  return assignment.name == setting.name && (assignment.source != Source::replaced_file || is_guard(setting));
}

// Ranks may run in another folder than the one that a relative path was meant from.
void anchor_plugin_path(std::vector<Assignment>& assignments, const std::filesystem::path& base) {
  for (Assignment& assignment : assignments) {
    if (assignment.name != "plugin_path") continue;
    std::vector<std::string> folders = split(assignment.value, ',');
    for (std::string& folder : folders) folder = absolute_path(path_from(to_utf8(base), with_home_folder(folder)));
    assignment.value = join(folders, ",");
  }
}

std::vector<Assignment> assignments_in(const std::string& file, bool must_exist) {
  const std::string stand_in = environment_variable(kStandInVariable).value_or("");
  if (stand_in.starts_with(file + '\n')) return parse_settings_file(stand_in.substr(file.size() + 1), file);
  if (std::error_code error; !must_exist && !std::filesystem::exists(to_path(file), error)) return {};
  return read_settings_file(file);
}

Settings load_from(bool user_file, const std::vector<Override>& overrides) {
  std::vector<std::string> files;
  const std::string installed_file = installation_prefix() + "/etc/mpich.yaml";
  const std::string named_file = environment_variable(kConfigVariable).value_or("");
  if (!named_file.empty()) {
    files.push_back(named_file);
  } else {
    files.push_back(installed_file);
    if (const auto home = home_folder(); home && user_file) files.push_back(*home + "/.config/tessera/mpich.yaml");
  }

  std::vector<Assignment> assignments = assignments_from_flags(overrides);
  anchor_plugin_path(assignments, {});
  for (const std::string& file : files) {
    std::vector<Assignment> from_file = assignments_in(file, !named_file.empty());
    anchor_plugin_path(from_file, to_path(file).parent_path());
    assignments.insert(assignments.end(), from_file.begin(), from_file.end());
  }
  if (!named_file.empty()) {
    for (const Assignment& each : assignments_in(installed_file, false)) {
      assignments.push_back({Source::replaced_file, each.name, each.value, each.origin});
    }
  }
  for (const Variable& variable : environment_variables()) {
    if (variable.name.starts_with(kVariablePrefix) && variable.name != kConfigVariable) {
      assignments.push_back({Source::variable, variable.name, variable.value, variable.name});
    }
  }

  Settings settings(std::move(assignments), std::move(files));
  log::set_level(static_cast<log::Level>(settings.number("log.level")));
  return settings;
}

}  // namespace

DeadlockAction deadlock_action(const Settings& settings) {
  return static_cast<DeadlockAction>(settings.number("deadlock"));
}

ProtocolSetting protocol_setting(const Settings& settings) {
  return static_cast<ProtocolSetting>(settings.number("protocol"));
}

std::string variable_name(std::string_view setting) {
  std::string name = std::string(kVariablePrefix) + upper_case(setting);
  std::replace_if(
      name.begin(), name.end(), [](char c) { return c == '.' || c == '-'; }, '_');
  return name;
}

Settings Settings::load(const std::vector<Override>& overrides) { return load_from(true, overrides); }

Settings Settings::load_for_service(bool personal, const std::vector<Override>& overrides) {
  return load_from(personal, overrides);
}

Settings::Settings(std::vector<Assignment> assignments, std::vector<std::string> files)
    : assignments_(std::move(assignments)), files_(std::move(files)) {
  std::stable_sort(assignments_.begin(), assignments_.end(),
                   [](const Assignment& a, const Assignment& b) { return a.source < b.source; });
  declare("", builtin_settings());
  nodes();  // to report a bad one now
}

void Settings::declare(std::string_view section, std::span<const tessera_setting> specs) {
  for (const tessera_setting& spec : specs) {
    Setting setting{section.empty() ? spec.name : fmt::format("{}.{}", section, spec.name), &spec, "", 0, "default"};
    if (find(setting.name) != nullptr) continue;
    set_value(setting, spec.default_value);
    // Even a value that loses is checked, or it would surface only on the day that it wins.
    for (const Assignment& assignment : assignments_) {
      if (!assigns(assignment, setting)) continue;
      Setting assigned{setting.name, &spec, "", 0, assignment.origin};
      set_value(assigned, assignment.value);
      if (!is_guard(setting) || setting.number == 0) setting = std::move(assigned);
    }
    settings_.push_back(std::move(setting));
  }
}

const Setting* Settings::find(std::string_view name) const {
  const auto found = std::find_if(settings_.begin(), settings_.end(), [&](const Setting& s) { return s.name == name; });
  return found == settings_.end() ? nullptr : &*found;
}

const Setting& Settings::get(std::string_view name) const {
  if (const Setting* setting = find(name)) return *setting;
  throw std::logic_error(fmt::format("the setting {} was never declared", name));
}

std::vector<std::string> Settings::list(std::string_view name) const { return split(text(name), ','); }

std::vector<NodeEntry> Settings::nodes() const { return parse_nodes(text("nodes"), origin("nodes")); }

std::vector<Variable> Settings::override_variables() const {
  std::vector<Variable> variables;
  for (const Assignment& assignment : assignments_) {
    if (assignment.source != Source::flag) continue;
    const std::string name = variable_name(assignment.name);
    std::erase_if(variables, [&](const Variable& earlier) { return earlier.name == name; });
    variables.push_back({name, assignment.value});
  }
  return variables;
}

std::vector<Assignment> Settings::unclaimed() const {
  std::vector<Assignment> unclaimed = assignments_;
  std::erase_if(unclaimed, [](const Assignment& assignment) { return assignment.source == Source::replaced_file; });
  for (const Setting& setting : settings_) {
    std::erase_if(unclaimed, [&](const Assignment& assignment) { return assigns(assignment, setting); });
  }
  return unclaimed;
}

void Settings::reject_unclaimed() const {
  std::vector<std::string> names;
  std::vector<std::string> variables;
  for (const Setting& setting : settings_) {
    names.push_back(setting.name);
    variables.push_back(variable_name(setting.name).substr(kVariablePrefix.size()));
  }
  for (const Assignment& assignment : unclaimed()) {
    if (assignment.source != Source::variable)
      throw ConfigError(fmt::format("{}: {}", assignment.origin, explain_unknown_name(assignment, names)));
    if (const auto nearest = nearest_name(assignment.name.substr(kVariablePrefix.size()), variables)) {
      throw ConfigError(fmt::format("the variable {} names no setting. Did you mean {}{}?", assignment.name,
                                    kVariablePrefix, *nearest));
    }
  }
}

}  // namespace tessera
