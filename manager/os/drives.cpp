#include "manager/os/drives.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/config/config_error.hpp"
#include "support/text.hpp"

namespace tessera::manager {

std::vector<Drive> parse_drives(std::string_view text) {
  std::vector<Drive> drives;
  for (std::string item : split(text, ';')) {
    while (item.ends_with('\\')) item.pop_back();
    const std::string letter = upper_case(item.substr(0, 2));
    const bool has_letter = letter.size() == 2 && letter[0] >= 'A' && letter[0] <= 'Z' && letter[1] == ':';
    if (!has_letter || item.compare(2, 2, R"(\\)") != 0 || item.find('\\', 5) == std::string::npos) {
      throw ConfigError(
          fmt::format(R"(-map takes a drive and a shared folder, as in Z:\\server\folder, and not "{}".)", item));
    }
    drives.push_back({letter, item.substr(2), true});
  }
  return drives;
}

std::vector<Drive> drives_for_job(DriveSystem& system, std::vector<Drive> named, bool all,
                                  const std::vector<std::string>& paths) {
  std::vector<Drive> drives = std::move(named);
  for (std::string letter = "A:"; letter[0] <= 'Z'; ++letter[0]) {
    const auto is_on_it = [&](const std::string& path) { return upper_case(path.substr(0, 2)) == letter; };
    if (std::ranges::count(drives, letter, &Drive::letter) > 0 || !(all || std::ranges::any_of(paths, is_on_it)))
      continue;
    if (auto share = system.share_of(letter)) drives.push_back({letter, std::move(*share)});
  }
  return drives;
}

ConnectedDrives::~ConnectedDrives() {
  for (const std::string& letter : letters_) system_.disconnect(letter);
}

std::optional<std::string> ConnectedDrives::connect(const Drive& drive) {
  const std::optional<std::string> present = system_.share_of(drive.letter);
  if (present && lower_case(*present) == lower_case(drive.share)) return std::nullopt;
  const auto reason = present ? "that letter stands for " + *present : system_.connect(drive);
  if (reason) return fmt::format("cannot map {} to {}: {}.", drive.letter, drive.share, *reason);
  letters_.push_back(drive.letter);
  return std::nullopt;
}

}  // namespace tessera::manager
