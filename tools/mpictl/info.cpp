#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "core/plugin/plugins.hpp"
#include "support/os/installation.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"
#include "tools/mpictl/commands.hpp"

namespace tessera::mpictl {
namespace {

constexpr std::array kTypeNames{"text", "boolean", "integer", "bytes", "list", "port range"};

bool exists(const std::string& file) {
  std::error_code ignored;
  return std::filesystem::exists(to_path(file), ignored);
}

void print_text(const Settings& settings, const std::vector<PluginFile>& plugins) {
  fmt::print("Tessera {} in {}\n\nSettings files, the last one winning:\n", version(), installation_prefix());
  for (const std::string& file : settings.files()) fmt::print("  {}{}\n", file, exists(file) ? "" : " (absent)");

  fmt::print("\nPlugins:\n");
  for (const PluginFile& file : plugins) {
    fmt::print("  {} {}: {}\n      {}\n", file.kind, file.name,
               file.plugin != nullptr ? file.plugin->summary : "refused, because " + file.refusal, file.path);
  }

  fmt::print("\nSettings:\n");
  for (const Setting& setting : settings.all()) {
    const bool needs_unit = *setting.spec->unit != '\0' && setting.spec->type != TESSERA_SETTING_BYTES;
    fmt::print("  {} = {}{}{}  ({})\n      {}\n", setting.name, setting.text.empty() ? "\"\"" : setting.text,
               needs_unit ? " " : "", needs_unit ? setting.spec->unit : "", setting.origin, setting.spec->help);
  }
}

std::string json_of(const std::string& text) { return json_string(text); }

std::string json_of(const PluginFile& file) {
  const bool is_loaded = file.plugin != nullptr;
  return fmt::format(R"({{"kind": {}, "name": {}, "path": {}, "summary": {}, "refusal": {}}})", json_string(file.kind),
                     json_string(file.name), json_string(file.path),
                     is_loaded ? json_string(file.plugin->summary) : "null",
                     is_loaded ? "null" : json_string(file.refusal));
}

std::string json_of(const Setting& setting) {
  const tessera_setting& spec = *setting.spec;
  const auto type = static_cast<std::size_t>(spec.type);
  return fmt::format(
      R"({{"name": {}, "value": {}, "origin": {}, "default": {}, "type": "{}", "unit": {}, "variable": {}, "help": {}}})",
      json_string(setting.name), json_string(setting.text), json_string(setting.origin),
      json_string(spec.default_value), kTypeNames[type < kTypeNames.size() ? type : 0], json_string(spec.unit),
      json_string(variable_name(setting.name)), json_string(spec.help));
}

template <class Items>
std::string json_array(const Items& items) {
  std::string text;
  for (const auto& item : items) text += (text.empty() ? "\n    " : ",\n    ") + json_of(item);
  return '[' + text + "\n  ]";
}

void print_json(const Settings& settings, const std::vector<PluginFile>& plugins) {
  fmt::print(
      "{{\n  \"version\": {},\n  \"prefix\": {},\n  \"files\": {},\n  \"plugins\": {},\n  \"settings\": {}\n}}\n",
      json_string(version()), json_string(installation_prefix()), json_array(settings.files()), json_array(plugins),
      json_array(settings.all()));
}

}  // namespace

// The report comes before any complaint about an unknown name, since it is what lists the known ones.
int info(const Invocation& invocation) {
  Settings settings = Settings::load(invocation.overrides);
  Plugins plugins(settings);
  const std::vector<PluginFile> found = plugins.survey();
  (invocation.json ? print_json : print_text)(settings, found);
  settings.reject_unclaimed();
  plugins.chosen_transports();
  for (const char* kind : {"auth", "launcher"}) {
    if (settings.text(kind) != settings.get(kind).spec->default_value) plugins.chosen(kind);
  }
  return 0;
}

}  // namespace tessera::mpictl
