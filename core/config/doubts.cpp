#include "core/config/doubts.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/config/settings_file.hpp"
#include "support/paths.hpp"
#include "support/text.hpp"

namespace tessera {

void check_account_names(const Settings& settings) {
  for (const std::string& pair : settings.list("smpd.accounts")) {
    if (split(pair, '=').size() == 2) continue;
    throw ConfigError(fmt::format("{}: write each of smpd.accounts as THERE=HERE, not \"{}\".",
                                  settings.origin("smpd.accounts"), pair));
  }
  for (const std::string& name : settings.list("smpd.allow_users")) {
    if (name != "@") continue;
    throw ConfigError(fmt::format("{}: in smpd.allow_users the name of a group must follow the @.",
                                  settings.origin("smpd.allow_users")));
  }
}

std::vector<std::string> doubts_about(const Settings& settings) {
  std::vector<std::string> doubts;
  try {
    for (const std::string& file : settings.files()) {
      // A pipe cannot be read twice.
      if (std::error_code error; !std::filesystem::is_regular_file(to_path(file), error)) continue;
      if (auto slip = slip_in_settings_file(read_settings_text(file), file)) doubts.push_back(std::move(*slip));
    }
    check_account_names(settings);
  } catch (const ConfigError& error) {
    doubts.emplace_back(error.what());
  }
  return doubts;
}

}  // namespace tessera
