#include <tessera/windows.hpp>

#include "tools/mpictl/check/inspection.hpp"

namespace tessera::mpictl {

std::int64_t own_user_number() { return kNoUserNumber; }

FolderView view_folder(const std::string& folder, const std::string& entry) {
  const auto exists = [](const std::string& path) {
    return GetFileAttributesW(windows::wide(path).c_str()) != INVALID_FILE_ATTRIBUTES;
  };
  if (!exists(folder)) return {.error = windows::reason(GetLastError())};
  return {.has_entry = exists(folder + '\\' + entry)};
}

}  // namespace tessera::mpictl
