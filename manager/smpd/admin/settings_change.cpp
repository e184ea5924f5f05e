#include "manager/smpd/admin/settings_change.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "core/config/setting_values.hpp"
#include "core/config/settings_file.hpp"
#include "core/plugin/plugins.hpp"
#include "manager/cluster/client.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/smpd/control/replace_file.hpp"
#include "manager/smpd/control/settings_text.hpp"
#include "manager/smpd/control/trusted_installation.hpp"
#include "manager/smpd/node_settings.hpp"
#include "support/paths.hpp"
#include "support/spelling.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

constexpr auto kReadAtStart = std::to_array<std::string_view>(
    {"auth", "launcher", "plugin_path", "smpd.port", "smpd.connect_timeout", "smpd.link_timeout"});

// Only a personal manager does without its files.
std::string text_or_nothing(const std::string& file) {
  return own_user().administrator || std::filesystem::exists(to_path(file)) ? read_settings_text(file) : "";
}

void require_known(Settings& settings, const std::string& name) {
  Plugins(settings).survey();
  if (settings.find(name) != nullptr) return;
  std::vector<std::string> names;
  for (const Setting& setting : settings.all()) names.push_back(setting.name);
  throw ConfigError(fmt::format("there is no setting \"{}\".{}", name, did_you_mean(name, names)));
}

}  // namespace

SettingsChange::SettingsChange(EventLoop& loop, std::vector<std::string> files, int port)
    : loop_(loop), files_(std::move(files)), port_(port), text_(text_or_nothing(files_.back())) {}

Settings SettingsChange::settings_with(const std::string& text) const {
  std::vector<Assignment> assignments;
  for (const std::string& file : files_) {
    for (Assignment& each : parse_settings_file(file == files_.back() ? text : text_or_nothing(file), file)) {
      if (each.name == "plugin_path") {
        std::vector<std::string> folders = split(each.value, ',');
        for (std::string& folder : folders)
          folder = path_from(to_utf8(to_path(file).parent_path()), with_home_folder(folder));
        each.value = join(folders, ",");
      }
      assignments.push_back(std::move(each));
    }
  }
  return Settings(std::move(assignments), files_);
}

Settings SettingsChange::checked(const std::string& text) const {
  Settings settings = settings_with(text);
  // Before the next step loads plugins from there.
  if (own_user().administrator && !settings.list("plugin_path").empty()) {
    if (const auto weakness = installation_weakness(settings))
      throw ConfigError(*weakness + ", so others could take over this machine through smpd.");
  }
  check_node_settings(settings);
  Plugins(settings).chosen_transports();
  return settings;
}

void SettingsChange::store(const std::string& text) const {
  if (text != text_) replace_file(files_.back(), text);
}

bool SettingsChange::set(const std::string& name, const std::optional<std::string>& value) const {
  const std::string text = with_setting(text_, name, value, files_.back());
  Settings settings = checked(text);
  if (text == text_) require_known(settings, name);
  const bool is_for_auth = name == "auth" || name.starts_with(lower_case(settings.text("auth")) + '.');
  if (const auto missing = is_for_auth ? Authenticator(settings, std::nullopt).missing_secret() : std::nullopt)
    throw ConfigError(fmt::format("with that, {}.", *missing));
  if (name == "smpd.port" && tcp_options(settings).port != port_) {
    const TcpListener trial(loop_, tcp_options(settings), nullptr);
  }
  store(text);
  return text != text_ && (is_for_auth || std::ranges::count(kReadAtStart, name) != 0);
}

void SettingsChange::set_hosts(const std::vector<NodeEntry>& nodes) const {
  const std::string text = with_nodes(text_, nodes, files_.back());
  checked(text);
  store(text);
}

}  // namespace tessera::manager
