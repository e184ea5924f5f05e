#include <tessera/windows_security.hpp>

#include <aclapi.h>

#include "manager/net/local_endpoint.hpp"
#include "manager/smpd/control/trusted_installation.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

constexpr std::wstring_view kTrustedInstaller = L"S-1-5-80-956008885-3418522649-1831038044-1853292631-2271478464";
constexpr ACCESS_MASK kRightsToReplace = GENERIC_ALL | WRITE_DAC | WRITE_OWNER | FILE_DELETE_CHILD | DELETE;
// For a folder, these are the rights to add to it.
constexpr ACCESS_MASK kRightsToWrite = GENERIC_WRITE | FILE_WRITE_DATA | FILE_APPEND_DATA;

// Only an administrator asks, so our own account is one.
bool is_trusted(const std::wstring& sid) {
  return sid == windows::kLocalSystem || sid == windows::kAdministrators || sid == kTrustedInstaller ||
         sid == windows::own_user();
}

std::optional<std::string> weakness_of(const fs::path& path, ACCESS_MASK rights) {
  PSID owner = nullptr;
  ACL* list = nullptr;
  PSECURITY_DESCRIPTOR memory = nullptr;
  const DWORD error =
      GetNamedSecurityInfoW(path.c_str(), SE_FILE_OBJECT, OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION,
                            &owner, nullptr, &list, nullptr, &memory);
  if (error != ERROR_SUCCESS) return to_utf8(path) + " cannot be examined";
  const windows::Local<void> memory_owner(memory);
  if (owner == nullptr || list == nullptr) return to_utf8(path) + " is writable by everybody";
  if (const std::wstring sid = windows::sid_text(owner); !is_trusted(sid))
    return to_utf8(path) + " belongs to " + user_name(windows::utf8(sid));
  if (!path.has_relative_path()) rights &= ~DELETE;  // a drive's root cannot be removed or renamed
  void* entry = nullptr;
  for (DWORD index = 0; GetAce(list, index, &entry); ++index) {
    auto& grant = *static_cast<ACCESS_ALLOWED_ACE*>(entry);
    if (grant.Header.AceType != ACCESS_ALLOWED_ACE_TYPE || (grant.Header.AceFlags & INHERIT_ONLY_ACE) != 0) continue;
    const std::wstring sid = windows::sid_text(&grant.SidStart);
    if ((grant.Mask & rights) != 0 && !is_trusted(sid))
      return to_utf8(path) + " is writable by " + user_name(windows::utf8(sid));
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> path_weakness(const fs::path& path) {
  fs::path step = path;
  for (std::error_code unknown; step.has_relative_path() && !fs::exists(step, unknown);) step = step.parent_path();
  if (auto weakness = weakness_of(step, kRightsToReplace | kRightsToWrite)) return weakness;
  while (step.has_relative_path()) {
    step = step.parent_path();
    if (auto weakness = weakness_of(step, kRightsToReplace)) return weakness;
  }
  return std::nullopt;
}

// Ours lie in the installation, and all others are the system's.
std::vector<fs::path> loaded_libraries() { return {}; }

}  // namespace tessera::manager
