#include <fmt/format.h>

#include <tessera/windows_security.hpp>

#include <aclapi.h>

#include "tools/mpictl/selftest/system_facts.hpp"

namespace tessera::mpictl {

// GetVersionEx tells a program only of the versions that its manifest names.
std::string system_version() {
  const auto read = [](const wchar_t* name) {
    std::array<wchar_t, 128> text{};
    DWORD bytes = sizeof text;
    RegGetValueW(HKEY_LOCAL_MACHINE, LR"(SOFTWARE\Microsoft\Windows NT\CurrentVersion)", name, RRF_RT_REG_SZ, nullptr,
                 text.data(), &bytes);
    return windows::utf8(text.data());
  };
  return fmt::format("{}, build {}", read(L"ProductName"), read(L"CurrentBuildNumber"));
}

std::optional<std::string> endpoint_weakness(const manager::LocalConnection& connection) {
  if (!connection.peer.administrator && !connection.peer.same_as_ours)
    return fmt::format("belongs to {}, who is neither an administrator nor you",
                       manager::user_name(connection.peer.id));
  PSID owner = nullptr;
  PACL list = nullptr;
  PSECURITY_DESCRIPTOR memory = nullptr;
  const DWORD error =
      GetSecurityInfo(windows::as_handle(connection.stream.get()), SE_KERNEL_OBJECT,
                      OWNER_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION, &owner, nullptr, &list, nullptr, &memory);
  const windows::Local<void> memory_owner(memory);
  if (error != ERROR_SUCCESS) return "hides its access list: " + windows::category().message(static_cast<int>(error));
  if (list == nullptr) return "has no access list, so anybody can take its callers";

  constexpr DWORD kTakeOver = FILE_CREATE_PIPE_INSTANCE | WRITE_DAC | WRITE_OWNER | GENERIC_WRITE | GENERIC_ALL;
  constexpr DWORD kUse = FILE_READ_DATA | FILE_WRITE_DATA;
  bool admits_users = false;
  void* entry = nullptr;
  for (DWORD index = 0; GetAce(list, index, &entry); ++index) {
    auto& grant = *static_cast<ACCESS_ALLOWED_ACE*>(entry);
    if (grant.Header.AceType != ACCESS_ALLOWED_ACE_TYPE) continue;
    const std::wstring sid = windows::sid_text(&grant.SidStart);
    const bool is_trusted =
        EqualSid(&grant.SidStart, owner) || sid == windows::kLocalSystem || sid == windows::kAdministrators;
    if (!is_trusted && (grant.Mask & kTakeOver) != 0)
      return fmt::format("lets {} take its callers", manager::user_name(windows::utf8(sid)));
    admits_users |= IsWellKnownSid(&grant.SidStart, WinAuthenticatedUserSid) && (grant.Mask & kUse) == kUse;
  }
  if (!admits_users) return "is closed to ordinary users";
  return std::nullopt;
}

}  // namespace tessera::mpictl
