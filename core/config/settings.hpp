#pragma once

#include <tessera/plugin.h>

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/config_error.hpp"
#include "support/os/environment.hpp"

namespace tessera {

// --mca KEY VALUE
struct Override {
  std::string key;
  std::string value;
};

struct NodeEntry {
  std::string host;
  int slots = 0;  // 0: as many as it has cores
};

// A value that somebody gave, before it is known whether there is such a setting.
struct Assignment {
  // From lowest to highest. Of the installation's file that TESSERA_CONFIG has replaced, only the guards count.
  enum class Source { replaced_file, file, variable, flag };
  Source source;
  std::string name;  // of the setting or, for a variable, of the variable
  std::string value;
  std::string origin;  // "FILE:LINE", "TESSERA_NAME" or "--mca NAME"
};

struct Setting {
  std::string name;
  const tessera_setting* spec;
  std::string text;         // in normal form; a list's items are joined by commas
  std::int64_t number = 0;  // of a boolean, an integer or bytes; the index of a choice
  std::string origin;       // as in Assignment, or "default"
};

// Every setting's value. A plugin's settings appear when Plugins loads it. Bad input throws ConfigError; asking for
// a setting that nobody declared throws std::logic_error.
class Settings {
 public:
  // Highest first: the overrides, TESSERA_* variables, the user's file, the installation's file, the defaults.
  // Open MPI's keys among the overrides are mapped to ours, or ignored with a warning.
  static Settings load(const std::vector<Override>& overrides = {});
  // For smpd: the installation's file or TESSERA_CONFIG and its own variables. Only a personal manager, `personal`,
  // also reads its user's file.
  static Settings load_for_service(bool personal, const std::vector<Override>& overrides = {});
  // From these assignments alone; of two from one kind of source, the later wins.
  explicit Settings(std::vector<Assignment> assignments, std::vector<std::string> files = {});

  const Setting& get(std::string_view name) const;
  const Setting* find(std::string_view name) const;
  const std::string& text(std::string_view name) const { return get(name).text; }
  std::int64_t number(std::string_view name) const { return get(name).number; }
  bool flag(std::string_view name) const { return get(name).number != 0; }
  std::vector<std::string> list(std::string_view name) const;
  const std::string& origin(std::string_view name) const { return get(name).origin; }
  std::vector<NodeEntry> nodes() const;

  const std::deque<Setting>& all() const { return settings_; }
  // The files that count, whether or not they exist. The last one wins, and is the one to edit.
  const std::vector<std::string>& files() const { return files_; }
  // The overrides as the TESSERA_* variables that carry them to the ranks.
  std::vector<Variable> override_variables() const;

  // Adds SECTION.NAME for each spec, which must outlive this.
  void declare(std::string_view section, std::span<const tessera_setting> specs);
  // What was given for settings that nobody has declared so far.
  std::vector<Assignment> unclaimed() const;
  // Throws for the first of those. A TESSERA_* variable counts only if it is nearly a setting's.
  void reject_unclaimed() const;

 private:
  std::vector<Assignment> assignments_;
  std::vector<std::string> files_;
  std::deque<Setting> settings_;  // plugins keep pointers to the texts
};

enum class DeadlockAction { abort, warn, off };
DeadlockAction deadlock_action(const Settings& settings);

enum class ProtocolSetting { automatic, eager, get, put };
ProtocolSetting protocol_setting(const Settings& settings);

// "tcp.ports" gives "TESSERA_TCP_PORTS".
std::string variable_name(std::string_view setting);

}  // namespace tessera
