#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/config/settings.hpp"

// The service runs the installation's programs and plugins, and obeys its settings. So whoever can change one of them,
// or a folder on the way to one, is an administrator of the machine.
namespace tessera::manager {

// How somebody else than an administrator could do so, such as "/opt is writable by everybody".
std::optional<std::string> installation_weakness(const Settings& settings);

// What differs between systems.

// How somebody else could change or replace that file or folder, or make it if it does not exist.
std::optional<std::string> path_weakness(const std::filesystem::path& path);
// Those of this process, wherever they lie.
std::vector<std::filesystem::path> loaded_libraries();

}  // namespace tessera::manager
