#include <tessera/windows_security.hpp>

#include <aclapi.h>

#include <algorithm>
#include <vector>

#include "manager/smpd/control/trusted_installation.hpp"
#include "tools/windows/installer/folder.hpp"

namespace tessera::installer {
namespace {

namespace fs = std::filesystem;

// Nothing is inherited, since a drive's root hands "modify" down to all users.
windows::Permissions folder_permissions() {
  return windows::Permissions(L"O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FRFX;;;BU)");
}

void protect_folder(const fs::path& folder) {
  std::wstring name = folder.native();
  if ((GetFileAttributesW(name.c_str()) & FILE_ATTRIBUTE_REPARSE_POINT) != 0)
    throw std::runtime_error(windows::utf8(name) + " is a link. Choose the folder itself.");
  windows::Permissions permissions = folder_permissions();
  PSID owner = nullptr;
  ACL* list = nullptr;
  BOOL unused = FALSE;
  GetSecurityDescriptorOwner(permissions.get()->lpSecurityDescriptor, &owner, &unused);
  GetSecurityDescriptorDacl(permissions.get()->lpSecurityDescriptor, &unused, &list, &unused);
  const DWORD error = SetNamedSecurityInfoW(
      name.data(), SE_FILE_OBJECT,
      OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION | PROTECTED_DACL_SECURITY_INFORMATION, owner, nullptr,
      list, nullptr);
  if (error != ERROR_SUCCESS) windows::fail("cannot set the access list of " + windows::utf8(name), error);
}

bool holds_only_our_folders(const fs::path& folder) {
  constexpr std::array kOurs{L"bin", L"etc", L"include", L"lib", L"libexec", L"share", L"var"};
  return std::ranges::all_of(fs::directory_iterator(folder), [&](const fs::directory_entry& entry) {
    return std::ranges::find(kOurs, entry.path().filename().native()) != kOurs.end();
  });
}

// Each folder on the way is made with its access list, so that there is no moment in which others can add to it.
void make_folders(const fs::path& folder, std::vector<fs::path>& made) {
  if (fs::exists(folder) || !folder.has_relative_path()) return;
  make_folders(folder.parent_path(), made);
  if (!CreateDirectoryW(folder.c_str(), folder_permissions().get())) {
    const DWORD error = GetLastError();
    windows::fail("cannot make " + windows::utf8(folder.native()), error);
  }
  made.insert(made.begin(), folder);
}

}  // namespace

void require_safe(const fs::path& path) {
  if (const auto weakness = manager::path_weakness(path)) {
    throw std::runtime_error(*weakness +
                             ", so others could take over this computer through Tessera. Choose a new folder, such as "
                             "one in Program Files or at the top of a drive.");
  }
}

void claim_folder(const fs::path& folder) {
  std::vector<fs::path> made;
  try {
    make_folders(folder, made);
    if (made.empty() && folder.has_relative_path() && fs::is_empty(folder)) {
      protect_folder(folder);
      if (!fs::is_empty(folder)) throw std::runtime_error("somebody else is writing to the folder.");
    }
    require_safe(folder);
  } catch (const std::exception&) {
    for (const fs::path& own : made) RemoveDirectoryW(own.c_str());
    throw;
  }
}

void reclaim_folder(const fs::path& folder) {
  if (fs::exists(folder) && manager::path_weakness(folder) && holds_only_our_folders(folder)) protect_folder(folder);
  claim_folder(folder);
}

}  // namespace tessera::installer
