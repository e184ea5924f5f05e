// C++ helpers for plugins of every kind.
#pragma once

#include <tessera/plugin.h>

#include <cstdint>
#include <cstdio>
#include <exception>
#include <iterator>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tessera::plugin {

class Host {
 public:
  explicit Host(const tessera_host& table) : table_(&table) {}

  std::string_view text(const char* setting) const {
    const char* value = table_->setting_text(table_->context, setting);
    return value != nullptr ? value : "";
  }

  std::int64_t number(const char* setting) const { return table_->setting_number(table_->context, setting); }
  std::vector<std::string> list(const char* setting) const { return split(text(setting)); }

  std::optional<std::string_view> fact(const char* name) const {
    const char* value = table_->fact(table_->context, name);
    return value != nullptr ? std::optional<std::string_view>(value) : std::nullopt;
  }

  void log(tessera_log_level level, const std::string& message) const {
    table_->log(table_->context, level, message.c_str());
  }

  // The items of a list setting or fact.
  static std::vector<std::string> split(std::string_view joined) {
    std::vector<std::string> items;
    while (!joined.empty()) {
      const std::size_t comma = joined.find(',');
      items.emplace_back(joined.substr(0, comma));
      joined.remove_prefix(comma == std::string_view::npos ? joined.size() : comma + 1);
    }
    return items;
  }

 private:
  const tessera_host* table_;
};

// Stops an exception at the border: its text goes to `error`, and the result is zero or null.
template <class Call>
auto guarded(tessera_error* error, Call call) noexcept -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& failure) {
    std::snprintf(error->message, sizeof error->message, "%s", failure.what());
    return {};
  }
}

// The start of a Table, from the class's kName, kSummary and, if it has any, its array kSettings.
template <class Table, class Plugin>
constexpr tessera_plugin describe(const char* kind) {
  tessera_plugin plugin{
      sizeof(Table), TESSERA_PLUGIN_MAJOR, TESSERA_PLUGIN_MINOR, kind, Plugin::kName, Plugin::kSummary, nullptr, 0};
  if constexpr (requires { Plugin::kSettings; }) {
    plugin.settings = std::data(Plugin::kSettings);
    plugin.setting_count = std::size(Plugin::kSettings);
  }
  return plugin;
}

}  // namespace tessera::plugin

// Defines a plugin's entry from an expression that gives its table.
#define TESSERA_PLUGIN_ENTRY(table)                         \
  extern "C" const tessera_plugin* tessera_plugin_entry() { \
    static const auto kTable = table;                       \
    return &kTable.plugin;                                  \
  }
