#include <tessera/windows.hpp>

#include <filesystem>

#include "manager/smpd/control/replace_file.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

bool write_new(const std::wstring& path, const std::string& text) {
  const windows::Object file(CreateFileW(path.c_str(), GENERIC_WRITE, 0, nullptr, CREATE_ALWAYS, 0, nullptr));
  DWORD count = 0;
  return file && WriteFile(file.get(), text.data(), static_cast<DWORD>(text.size()), &count, nullptr) &&
         FlushFileBuffers(file.get());
}

// Unlike a rename, ReplaceFileW keeps the old file's access list.
bool put_in_place(const std::wstring& draft, const std::wstring& target) {
  if (GetFileAttributesW(target.c_str()) == INVALID_FILE_ATTRIBUTES)
    return MoveFileW(draft.c_str(), target.c_str()) != 0;
  return ReplaceFileW(target.c_str(), draft.c_str(), nullptr, 0, nullptr, nullptr) != 0;
}

}  // namespace

void replace_file(const std::string& path, const std::string& text, Readers /*readers*/) {
  const std::filesystem::path target = to_path(absolute_path(path));
  std::error_code shows_below;
  std::filesystem::create_directories(target.parent_path(), shows_below);
  const std::wstring draft = target.native() + L'.' + std::to_wstring(GetCurrentProcessId());
  if (write_new(draft, text) && put_in_place(draft, target.native())) return;
  const DWORD error = GetLastError();
  DeleteFileW(draft.c_str());
  windows::fail("cannot write " + path, error);
}

}  // namespace tessera::manager
