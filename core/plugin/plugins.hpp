#pragma once

#include <tessera/plugin.h>

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/settings.hpp"

namespace tessera {

// A plugin's table as this release knows it: the members that an older plugin lacks are null.
template <class Table>
Table full_table(const tessera_plugin& plugin) {
  Table table{};
  std::memcpy(&table, &plugin, std::min<std::size_t>(plugin.size, sizeof table));
  return table;
}

struct PluginFile {
  std::string kind;
  std::string name;
  std::string path;
  const tessera_plugin* plugin = nullptr;  // null if it was refused
  std::string refusal;
};

// Finds plugins in plugin_path and then in the installation, and declares their settings as it loads them. A plugin
// that is missing or refused throws ConfigError.
class Plugins {
 public:
  explicit Plugins(Settings& settings) : settings_(settings) {}

  // The plugin that the setting for that kind names. The launcher "auto" is this system's.
  const tessera_plugin& chosen(std::string_view kind);
  const tessera_plugin& load(std::string_view kind, const std::string& name);
  // Those that the setting "transport" names, in its order.
  std::vector<const tessera_plugin*> chosen_transports();

  // Throws if a value was given for a setting that neither the core nor any plugin has. It opens plugins only to
  // account for such values, so ranks may leave this to mpiexec.
  void check_settings();

  // Tries every plugin in the folders. A refusal is reported in the result, not thrown.
  std::vector<PluginFile> survey();

 private:
  std::vector<std::string> folders() const;
  std::vector<PluginFile> files() const;
  std::vector<std::string> names(std::string_view kind) const;
  [[noreturn]] void reject_name(std::string_view kind, const std::string& name) const;

  Settings& settings_;
};

// Opens one file, for good, and checks its table. Throws ConfigError with the reason for a refusal.
const tessera_plugin& open_plugin(const std::string& path);

}  // namespace tessera
