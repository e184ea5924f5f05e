#pragma once

#include <string>
#include <string_view>

namespace tessera {

std::string_view version();

// The folder that holds bin, lib and etc. It is found from the library or program that this code is linked into, so
// an installation can be moved.
const std::string& installation_prefix();
// Where the plugins that ship with Tessera are.
std::string installed_plugin_folder();

// The agent gives each rank its own prefix in this variable, for on Windows the library may lie anywhere.
constexpr const char* kInstallationVariable = "MPI_INSTALLATION";

}  // namespace tessera
