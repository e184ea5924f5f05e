#include "core/plugin/plugins.hpp"

#include <fmt/format.h>
#include <tessera/transport.h>

#include <map>

#include "support/os/installation.hpp"
#include "support/paths.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

bool contains(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

void add_once(std::vector<std::string>& names, const std::string& name) {
  if (!contains(names, name)) names.push_back(name);
}

std::string refusal_of(const PluginFile& file) {
  return fmt::format("the {} \"{}\" ({}) is refused: {}.", file.kind, file.name, file.path, file.refusal);
}

}  // namespace

const tessera_plugin& Plugins::chosen(std::string_view kind) {
  const std::string name = lower_case(settings_.text(kind));
  return load(kind, kind == "launcher" && name == "auto" ? TESSERA_SYSTEM_LAUNCHER : name);
}

std::vector<const tessera_plugin*> Plugins::chosen_transports() {
  const Setting& setting = settings_.get("transport");
  const bool exclude = setting.text.starts_with('^');
  std::vector<std::string> listed;
  for (const std::string& item : split(lower_case(setting.text), ',')) {
    if (item.starts_with('^') && !exclude) {
      throw ConfigError(
          fmt::format("{}: list either the transports to use or, after one ^, those to leave out.", setting.origin));
    }
    add_once(listed, std::string(trim(std::string_view(item).substr(item.starts_with('^') ? 1 : 0))));
  }

  std::vector<std::string> wanted = listed;
  if (exclude) {
    const std::vector<std::string> found = names(setting.name);
    for (const std::string& name : listed) {
      if (!contains(found, name)) reject_name(setting.name, name);
    }
    wanted = split(setting.spec->default_value, ',');
    for (const std::string& name : found) add_once(wanted, name);
    std::erase_if(wanted, [&](const std::string& name) {
      return contains(listed, name) || !contains(found, name) ||
             full_table<tessera_transport>(load(setting.name, name)).is_opt_in != 0;
    });
  }
  if (wanted.empty()) throw ConfigError(fmt::format("{}: this leaves no transport.", setting.origin));

  std::vector<const tessera_plugin*> transports;
  transports.reserve(wanted.size());
  for (const std::string& name : wanted) transports.push_back(&load(setting.name, name));
  return transports;
}

void Plugins::check_settings() {
  if (settings_.unclaimed().empty()) return;
  const std::vector<PluginFile> found = survey();
  // A refused plugin declares no settings. A variable that names no setting is no mistake.
  for (const Assignment& assignment : settings_.unclaimed()) {
    for (const PluginFile& file : found) {
      if (file.plugin != nullptr || !assignment.name.starts_with(file.name + '.')) continue;
      throw ConfigError(
          fmt::format("{}: {} cannot be set, since {}", assignment.origin, assignment.name, refusal_of(file)));
    }
  }
  settings_.reject_unclaimed();
}

std::vector<PluginFile> Plugins::survey() {
  std::vector<PluginFile> found = files();
  for (PluginFile& file : found) {
    try {
      file.plugin = &open_plugin(file.path);
    } catch (const ConfigError& error) {
      file.refusal = error.what();
      continue;
    }
    settings_.declare(file.name, {file.plugin->settings, file.plugin->setting_count});
  }
  return found;
}

const tessera_plugin& Plugins::load(std::string_view kind, const std::string& name) {
  if (name.find_first_of("/\\") != std::string::npos) reject_name(kind, name);
  for (const std::string& folder : folders()) {
    const std::string path = fmt::format("{}/{}-{}{}", folder, kind, name, TESSERA_PLUGIN_SUFFIX);
    if (std::error_code error; !std::filesystem::exists(to_path(path), error)) continue;
    const tessera_plugin* plugin = nullptr;
    try {
      plugin = &open_plugin(path);
    } catch (const ConfigError& error) {
      throw ConfigError(refusal_of({std::string(kind), name, path, nullptr, error.what()}));
    }
    settings_.declare(name, {plugin->settings, plugin->setting_count});
    return *plugin;
  }
  reject_name(kind, name);
}

std::vector<std::string> Plugins::folders() const {
  std::vector<std::string> folders = settings_.list("plugin_path");
  folders.push_back(installed_plugin_folder());
  return folders;
}

// A file hides those of the same name in later folders.
std::vector<PluginFile> Plugins::files() const {
  std::map<std::string, PluginFile> by_stem;
  for (const std::string& folder : folders()) {
    std::error_code unreadable;
    for (const auto& entry : std::filesystem::directory_iterator(to_path(folder), unreadable)) {
      const std::string stem = to_utf8(entry.path().stem());
      const std::size_t dash = stem.find('-');
      if (entry.path().extension() != TESSERA_PLUGIN_SUFFIX || dash == std::string::npos) continue;
      by_stem.emplace(stem, PluginFile{stem.substr(0, dash), stem.substr(dash + 1), to_utf8(entry.path())});
    }
  }
  std::vector<PluginFile> files;
  files.reserve(by_stem.size());
  for (auto& entry : by_stem) files.push_back(std::move(entry.second));
  return files;
}

std::vector<std::string> Plugins::names(std::string_view kind) const {
  std::vector<std::string> names;
  for (const PluginFile& file : files()) {
    if (file.kind == kind) names.push_back(file.name);
  }
  return names;
}

void Plugins::reject_name(std::string_view kind, const std::string& name) const {
  const std::vector<std::string> found = names(kind);
  const std::string& origin = settings_.origin(kind);
  // People put their password in place of the word "password".
  if (kind == "auth" && !found.empty() && origin != "default" && !nearest_name(name, found)) {
    throw ConfigError(fmt::format(
        "{}: there is no auth plugin of that name. Found: {}. The password itself is stored with \"smpd -setphrase\".",
        origin, join(found, ", ")));
  }
  throw ConfigError(fmt::format("{}there is no {} \"{}\".{} Found: {}.", origin == "default" ? "" : origin + ": ", kind,
                                name, did_you_mean(name, found),
                                found.empty() ? "none in " + join(folders(), ", ") : join(found, ", ")));
}

}  // namespace tessera
