#include <tessera/windows.hpp>

#include <array>
#include <cstdlib>

#include "manager/os/system.hpp"

namespace tessera::manager {

// With "prog" and "prog.exe" side by side, as in a folder shared with Linux, the latter is ours.
std::optional<std::string> runnable_file(const std::string& path) {
  for (const char* ending : {".exe", "", ".bat", ".cmd"}) {
    const DWORD attributes = GetFileAttributesW(windows::wide(path + ending).c_str());
    if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) == 0) return path + ending;
  }
  return std::nullopt;
}

void set_own_variable(const char* name, const std::string& value) {
  _wputenv_s(windows::wide(name).c_str(), windows::wide(value).c_str());
}

}  // namespace tessera::manager
