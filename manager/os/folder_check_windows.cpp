#include <tessera/windows.hpp>

#include "manager/os/folder_check.hpp"

namespace tessera::manager {

// The C library's stat lists the folder above, which a share may forbid and a share's root does not have.
std::error_code check_folder(const std::string& folder) {
  std::wstring path = windows::wide(folder);
  if (!path.empty() && path.find_last_of(L"\\/:") != path.size() - 1) path += L'\\';
  const windows::Object opened(CreateFileW(path.c_str(), FILE_TRAVERSE | FILE_READ_ATTRIBUTES,
                                           FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, nullptr,
                                           OPEN_EXISTING, FILE_FLAG_BACKUP_SEMANTICS, nullptr));
  FILE_BASIC_INFO facts{};
  if (!opened || !GetFileInformationByHandleEx(opened.get(), FileBasicInfo, &facts, sizeof facts)) {
    return {static_cast<int>(GetLastError()), windows::category()};
  }
  if ((facts.FileAttributes & FILE_ATTRIBUTE_DIRECTORY) == 0) return {ERROR_DIRECTORY, windows::category()};
  return {};
}

}  // namespace tessera::manager
