#include "mpi/services/tools/catalogue.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/config/setting_values.hpp"
#include "core/plugin/plugins.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/lifecycle.hpp"

namespace tessera::mpi::tools {
namespace {

constexpr PerformanceVariable kCounters[] = {
    {"eager_sends", "Messages that left together with their data", false,
     [] { return protocol_state().counters.eager_sends; }},
    {"rendezvous_sends", "Messages whose data waited for the receive", false,
     [] { return protocol_state().counters.rendezvous_sends; }},
    {"bytes_sent", "The bytes of all those messages", true, [] { return protocol_state().counters.bytes_sent; }},
    {"unexpected_messages", "Messages that arrived before their receive", false,
     [] { return protocol_state().counters.unexpected_messages; }},
    {"sleeps", "Times that the rank gave up polling and slept", false, [] { return progress().sleeps; }},
    {"single_copies", "Messages, gets and puts copied straight from or to another rank's memory", false,
     [] { return protocol_state().counters.single_copies; }},
};

constexpr Event kEvents[] = {{"error", "An error is about to go to its handler. The one element is its class"}};

bool has_started() { return is_engine_running() || world_model.was_finalized; }

std::string section_of(const std::string& setting) {
  const std::size_t dot = setting.find('.');
  return dot == std::string::npos ? "general" : setting.substr(0, dot);
}

bool concerns_ranks(const std::string& setting) {
  return section_of(setting) != "smpd" && setting != "auth" && setting != "launcher" && setting != "nodes";
}

Settings load_with_transports(const std::vector<Override>& overrides) {
  Settings loaded = Settings::load(overrides);
  Plugins(loaded).chosen_transports();
  return loaded;
}

ValueType type_of(const tessera_setting& spec) {
  if (spec.type == TESSERA_SETTING_BOOLEAN || spec.type == TESSERA_SETTING_GUARD) return ValueType::boolean;
  const bool is_number = spec.type == TESSERA_SETTING_INTEGER || spec.type == TESSERA_SETTING_BYTES;
  return is_number ? ValueType::number : ValueType::text;
}

ControlVariable control_for(const Setting& setting) {
  const std::string_view unit = setting.spec->unit;
  const Changes usual = has_started() ? Changes::never : Changes::before_start;
  return {setting.name, unit.empty() ? setting.spec->help : fmt::format("{} ({})", setting.spec->help, unit),
          type_of(*setting.spec), section_of(setting.name) == "wait" ? Changes::any_time : usual, setting};
}

std::vector<int> indices_below(std::size_t count) {
  std::vector<int> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Catalogue make_catalogue() {
  Catalogue made{.counters = kCounters, .events = kEvents};
  made.categories.push_back({"activity",
                             "What this rank has done",
                             {},
                             indices_below(made.counters.size()),
                             indices_below(made.events.size())});
  const Settings current = has_started() ? settings() : load_with_transports({});
  for (const Setting& setting : current.all()) {
    if (!concerns_ranks(setting.name)) continue;
    const std::string section = section_of(setting.name);
    auto category = std::ranges::find(made.categories, section, &Category::name);
    if (category == made.categories.end()) {
      category = made.categories.insert(category, {section, fmt::format("The {} settings", section)});
    }
    category->controls.push_back(static_cast<int>(made.controls.size()));
    made.controls.push_back(control_for(setting));
  }
  return made;
}

}  // namespace

Catalogue& Catalogue::get() {
  static auto* const catalogue = new Catalogue(make_catalogue());
  return *catalogue;
}

bool can_change_now(const ControlVariable& variable) {
  return variable.changes == Changes::any_time || (variable.changes == Changes::before_start && !has_started());
}

void change(ControlVariable& variable, const std::string& value) {
  std::vector<Override> overrides = program_overrides();
  std::erase_if(overrides, [&](const Override& earlier) { return earlier.key == variable.name; });
  overrides.push_back({variable.name, value});
  const Settings changed = load_with_transports(overrides);
  set_value(variable.setting, changed.text(variable.name));
  program_overrides() = overrides;
  if (is_engine_running()) apply_wait_settings(changed);
}

}  // namespace tessera::mpi::tools
