#pragma once

#include <optional>
#include <string>

#include "support/os/host_name.hpp"

// What the agent and mpiexec must know about the system that they run on.
namespace tessera::manager {

#ifdef _WIN32
constexpr bool kOnWindows = true;
#else
constexpr bool kOnWindows = false;
#endif

// Between the folders of PATH.
constexpr char kPathSeparator = kOnWindows ? ';' : ':';

// The file that starting `path` would run, which on Windows may have ".exe" added. Nothing if there is no such file or
// if this user may not run it.
std::optional<std::string> runnable_file(const std::string& path);

void set_own_variable(const char* name, const std::string& value);

}  // namespace tessera::manager
