// What the tool interface shows: the settings as control variables, and the engine's counters.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/config/settings.hpp"

namespace tessera::mpi::tools {

enum class ValueType { boolean, number, text };
enum class Changes { never, before_start, any_time };

struct ControlVariable {
  std::string name;
  std::string description;
  ValueType type;
  Changes changes;
  Setting setting;
};

struct PerformanceVariable {
  std::string_view name;
  std::string_view description;
  bool is_aggregate;  // a sum of amounts, not a count of events
  std::uint64_t (*value)();
};

struct Event {
  std::string_view name;
  std::string_view description;
};

struct Category {
  std::string name;
  std::string description;
  std::vector<int> controls;
  std::vector<int> counters;
  std::vector<int> events;
};

// It is made when first asked for, and no index changes after that. Bad settings throw ConfigError.
struct Catalogue {
  static Catalogue& get();

  std::vector<ControlVariable> controls;
  std::span<const PerformanceVariable> counters;
  std::span<const Event> events;
  std::vector<Category> categories;
};

bool can_change_now(const ControlVariable& variable);
// Throws ConfigError for a value that the setting cannot have.
void change(ControlVariable& variable, const std::string& value);

}  // namespace tessera::mpi::tools
