#include "manager/smpd/node_settings.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <utility>

#include "core/config/doubts.hpp"
#include "core/config/settings_file.hpp"
#include "core/plugin/plugins.hpp"
#include "manager/cluster/client.hpp"
#include "manager/net/local_endpoint.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/journal.hpp"
#include "support/paths.hpp"
#include "support/quoting.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

constexpr double kWatchSeconds = 1;

// Loading also sets the log's level, and a service logs at least its jobs unless it is told otherwise.
Settings load_keeping_log_level(bool personal) {
  const bool verbose = log::enabled(log::Level::info);
  Settings settings = Settings::load_for_service(personal);
  if (verbose && !log::enabled(log::Level::info)) log::set_level(log::Level::info);
  return settings;
}

// Windows's access lists do not show in these permissions, and there only the installation's file is for everybody.
bool is_public(const std::string& file) {
  if (kOnWindows) return !environment_variable("TESSERA_CONFIG");
  std::error_code error;
  const fs::perms permissions = fs::status(to_path(file), error).permissions();
  return !error && (permissions & fs::perms::others_read) != fs::perms::none;
}

}  // namespace

void check_node_settings(Settings& settings) {
  // Without its file the system's manager would let everybody in.
  if (own_user().administrator) read_settings_text(settings.files().front());
  Plugins plugins(settings);
  plugins.check_settings();
  plugins.chosen("launcher");
  plugins.chosen("auth");
  check_account_names(settings);
  tcp_options(settings);
  seconds_in(settings, "smpd.connect_timeout");
}

NodeSettings::NodeSettings(EventLoop& loop, const Settings& first, bool personal)
    : files_(first.files()), personal_(personal), last_seen_(read_files()), last_good_(files_.size()), timer_(loop) {
  adopt(last_seen_);
  watch();
}

NodeSettings::Contents NodeSettings::read_files() const {
  Contents contents;
  for (const std::string& file : files_) {
    try {
      contents.emplace_back(read_settings_text(file));
    } catch (const ConfigError&) {
      contents.emplace_back();
    }
  }
  return contents;
}

void NodeSettings::adopt(const Contents& contents) {
  for (std::size_t index = 0; index < files_.size(); ++index) {
    const std::string& file = files_[index];
    std::error_code ignored;
    // A link that leads nowhere, or a folder that is closed, may hide rules too.
    const bool is_expected =
        last_good_[index] || fs::symlink_status(to_path(file), ignored).type() != fs::file_type::not_found;
    if (!contents[index] && is_expected) read_settings_text(file);  // for its complaint
    // That is what a full disk leaves, and what an editor shows for a moment.
    if (contents[index] == "" && !last_good_[index].value_or("").empty()) {
      throw ConfigError(file + ": the file has been emptied. If that is meant, put a comment in it.");
    }
  }
  Settings settings = load_keeping_log_level(personal_);
  check_node_settings(settings);
  if (read_files() != contents) throw ConfigError(files_.back() + ": the settings changed while they were read.");

  last_good_ = contents;
  nodes_ = settings.nodes();
  assignments_.clear();
  std::string first_file;
  for (const Setting& setting : settings.all()) {
    if (setting.origin == "default" || setting.name == "nodes") continue;
    assignments_.push_back({Assignment::Source::file, setting.name, setting.text, setting.origin});
    if (setting.origin.starts_with(files_.front() + ':'))
      first_file += fmt::format("{}: {}\n", setting.name, quote(setting.text));
  }
  stand_in_ = is_public(files_.front()) ? files_.front() + '\n' + first_file : "";
}

void NodeSettings::refresh() {
  Contents contents = read_files();
  if (contents == last_seen_) return;
  last_seen_ = std::move(contents);
  try {
    adopt(last_seen_);
    if (!std::exchange(mistake_, "").empty()) journal(log::Level::info, "the settings are good again, and in force");
  } catch (const std::exception& error) {
    if (std::exchange(mistake_, error.what()) != error.what())
      journal(log::Level::error, "the last good settings stay in force until this mistake is mended: " + mistake_);
  }
}

void NodeSettings::watch() {
  timer_.start(kWatchSeconds, [this] {
    // The remedy may lie outside the files, as a missing plugin does.
    if (!mistake_.empty()) last_seen_.clear();
    refresh();
    watch();
  });
}

}  // namespace tessera::manager
