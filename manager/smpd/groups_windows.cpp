#include "manager/smpd/groups_windows.hpp"

#include <array>
#include <tessera/windows_security.hpp>

#include "protocol/refused_password.hpp"

namespace tessera::manager {

Membership membership_of_token(HANDLE token, const std::vector<std::string>& groups) {
  windows::Object identity;
  if (!DuplicateToken(token, SecurityIdentification, identity.receiver()))
    return {.trouble = "its groups cannot be read: " + windows::reason(GetLastError())};
  Membership membership;
  for (const std::string& name : groups) {
    alignas(SID) std::array<std::byte, SECURITY_MAX_SID_SIZE> group{};
    std::array<wchar_t, 256> domain{};
    DWORD group_bytes = group.size();
    DWORD domain_length = domain.size();
    SID_NAME_USE kind = SidTypeUnknown;
    const bool is_found = LookupAccountNameW(nullptr, windows::wide(name).c_str(), group.data(), &group_bytes,
                                             domain.data(), &domain_length, &kind) != 0;
    BOOL is_member = FALSE;
    if (!is_found || (kind != SidTypeGroup && kind != SidTypeAlias && kind != SidTypeWellKnownGroup)) {
      membership.trouble = "that node finds no group \"" + name + '"';
    } else if (CheckTokenMembership(identity.get(), group.data(), &is_member) && is_member) {
      return {.is_member = true};
    }
  }
  return membership;
}

Membership membership_of(const std::string& account, const std::string& password,
                         const std::vector<std::string>& groups) {
  const windows::LogonName name(account);
  std::wstring secret = windows::wide(password);
  windows::Object token;
  // A lab's policy may allow only some kinds. Only that refusal is tried again, since wrong passwords lock an account.
  for (const DWORD kind : {LOGON32_LOGON_NETWORK, LOGON32_LOGON_INTERACTIVE, LOGON32_LOGON_BATCH}) {
    if (LogonUserW(name.user(), name.domain(), secret.c_str(), kind, LOGON32_PROVIDER_DEFAULT, token.receiver()) ||
        GetLastError() != ERROR_LOGON_TYPE_NOT_GRANTED)
      break;
  }
  SecureZeroMemory(secret.data(), secret.size() * sizeof(wchar_t));
  if (token && membership_of_token(token.get(), groups).is_member) return {.is_member = true};
  // The answer is the same for any password, so that nobody can try those of accounts that are shut out.
  return {.trouble =
              "one of its groups lets an account in only with the right password" + std::string(kPasswordRefused)};
}

}  // namespace tessera::manager
