#include <fmt/format.h>

#include <array>
#include <filesystem>

#include "core/plugin/plugins.hpp"
#include "support/json.hpp"
#include "support/os/installation.hpp"
#include "support/paths.hpp"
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
    const bool needs_unit = *setting.spec->unit != '\0' && setting.spec->type != TESSERA_SETTING_BYTES &&
                            setting.spec->type != TESSERA_SETTING_CHOICE;
    fmt::print("  {} = {}{}{}  ({})\n      {}\n", setting.name, setting.text.empty() ? "\"\"" : setting.text,
               needs_unit ? " " : "", needs_unit ? setting.spec->unit : "", setting.origin, setting.spec->help);
  }
}

json::value json_of(const std::string& text) { return json_text(text); }

json::value json_of(const PluginFile& file) {
  json::object plugin{{"kind", json_text(file.kind)},
                      {"name", json_text(file.name)},
                      {"path", json_text(file.path)},
                      {"summary", nullptr},
                      {"refusal", nullptr}};
  if (file.plugin != nullptr) {
    plugin["summary"] = json_text(file.plugin->summary);
  } else {
    plugin["refusal"] = json_text(file.refusal);
  }
  return plugin;
}

json::value json_of(const Setting& setting) {
  const tessera_setting& spec = *setting.spec;
  const auto type = static_cast<std::size_t>(spec.type == TESSERA_SETTING_GUARD ? TESSERA_SETTING_BOOLEAN : spec.type);
  return json::object{{"name", json_text(setting.name)},
                      {"value", json_text(setting.text)},
                      {"origin", json_text(setting.origin)},
                      {"default", json_text(spec.default_value)},
                      {"type", kTypeNames[type < kTypeNames.size() ? type : 0]},
                      {"unit", json_text(spec.type == TESSERA_SETTING_CHOICE ? "" : spec.unit)},
                      {"variable", json_text(variable_name(setting.name))},
                      {"help", json_text(spec.help)}};
}

template <class Items>
json::array json_array(const Items& items) {
  json::array array;
  for (const auto& item : items) array.push_back(json_of(item));
  return array;
}

void print_json(const Settings& settings, const std::vector<PluginFile>& plugins) {
  const json::object report{{"version", json_text(version())},
                            {"prefix", json_text(installation_prefix())},
                            {"files", json_array(settings.files())},
                            {"plugins", json_array(plugins)},
                            {"settings", json_array(settings.all())}};
  fmt::print("{}\n", json::serialize(report));
}

}  // namespace

// The report comes before any complaint about an unknown name, since it is what lists the known ones.
int info(const Invocation& invocation) {
  Settings settings = Settings::load(invocation.overrides);
  Plugins plugins(settings);
  const std::vector<PluginFile> found = plugins.survey();
  (invocation.has("json") ? print_json : print_text)(settings, found);
  plugins.check_settings();
  plugins.chosen_transports();
  for (const char* kind : {"auth", "launcher", "bootstrap"}) {
    if (settings.text(kind) != settings.get(kind).spec->default_value) plugins.chosen(kind);
  }
  return 0;
}

}  // namespace tessera::mpictl
