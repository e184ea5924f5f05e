#include "manager/smpd/control/trusted_installation.hpp"

#include <algorithm>
#include <array>
#include <string_view>

#include "support/os/installation.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

// A prefix such as /usr/local also holds what is none of our business.
constexpr auto kOurNames = std::to_array<std::string_view>({"libmpi", "mpi", "smpd", "tessera"});

bool is_ours(const fs::path& path) {
  const std::string name = to_utf8(path.filename());
  return std::ranges::any_of(kOurNames, [&](std::string_view start) { return name.starts_with(start); });
}

std::vector<fs::path> paths_to_trust(const Settings& settings) {
  const fs::path prefix = to_path(installation_prefix());
  std::vector<fs::path> paths{prefix};
  std::error_code absent;
  for (const char* folder : {"bin", "etc", "include", "lib", "libexec"}) {
    paths.push_back(prefix / folder);
    for (const auto& entry : fs::directory_iterator(prefix / folder, absent)) {
      if (is_ours(entry.path())) paths.push_back(entry.path());
    }
  }
  std::vector<std::string> plugin_folders = settings.list("plugin_path");
  plugin_folders.push_back(installed_plugin_folder());
  for (const std::string& folder : plugin_folders) {
    paths.push_back(to_path(absolute_path(folder)));
    for (const auto& entry : fs::directory_iterator(paths.back(), absent)) paths.push_back(entry.path());
  }
  for (const std::string& file : settings.files()) paths.push_back(to_path(absolute_path(file)));
  for (const fs::path& library : loaded_libraries()) paths.push_back(library);
  return paths;
}

}  // namespace

std::optional<std::string> installation_weakness(const Settings& settings) {
  for (const fs::path& path : paths_to_trust(settings)) {
    if (auto weakness = path_weakness(path)) return weakness;
  }
  return std::nullopt;
}

}  // namespace tessera::manager
