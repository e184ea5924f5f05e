#include "logon_system.hpp"

#include <ntsecapi.h>
#include <userenv.h>

#include <array>
#include <tessera/windows_security.hpp>

namespace tessera::winsvc {
namespace {

DWORD outcome(BOOL is_done) { return is_done ? ERROR_SUCCESS : GetLastError(); }

std::wstring text_of(const LSA_UNICODE_STRING& text) { return {text.Buffer, text.Length / sizeof(wchar_t)}; }

// LoadUserProfileW leaves the likes of %USERNAME% as they are.
std::wstring expanded_for(HANDLE token, const std::wstring& path) {
  std::wstring result(UNICODE_STRING_MAX_CHARS, L'\0');
  if (!ExpandEnvironmentStringsForUserW(token, path.c_str(), result.data(), UNICODE_STRING_MAX_CHARS)) return path;
  return result.substr(0, result.find(L'\0'));
}

class RealLogonSystem final : public LogonSystem {
  DWORD log_on(const wchar_t* user, const wchar_t* domain, const wchar_t* password, DWORD kind,
               HANDLE* token) override {
    return outcome(LogonUserW(user, domain, password, kind, LOGON32_PROVIDER_DEFAULT, token));
  }

  Profile find_profile(HANDLE token) override {
    TOKEN_STATISTICS logon{};
    DWORD bytes = 0;
    SECURITY_LOGON_SESSION_DATA* session = nullptr;
    if (!GetTokenInformation(token, TokenStatistics, &logon, sizeof logon, &bytes) ||
        LsaGetLogonSessionData(&logon.AuthenticationId, &session) != 0 || session == nullptr) {
      return {};
    }
    const std::unique_ptr<void, decltype(&LsaFreeReturnBuffer)> owner(session, LsaFreeReturnBuffer);
    return {text_of(session->UserName), expanded_for(token, text_of(session->ProfilePath))};
  }

  DWORD load_profile(HANDLE token, Profile wanted, HANDLE* profile) override {
    PROFILEINFOW facts{.dwSize = sizeof facts, .dwFlags = PI_NOUI, .lpUserName = wanted.name.data()};
    if (!wanted.roaming_path.empty()) facts.lpProfilePath = wanted.roaming_path.data();
    const DWORD error = outcome(LoadUserProfileW(token, &facts));
    *profile = facts.hProfile;
    return error;
  }

  void unload_profile(HANDLE token, HANDLE profile) override { UnloadUserProfile(token, profile); }

  bool is_network_logon(HANDLE token) override {
    alignas(SID) std::array<std::byte, SECURITY_MAX_SID_SIZE> group{};
    DWORD bytes = group.size();
    windows::Object identity;
    BOOL is_member = FALSE;
    return CreateWellKnownSid(WinNetworkSid, nullptr, group.data(), &bytes) &&
           DuplicateToken(token, SecurityIdentification, identity.receiver()) &&
           CheckTokenMembership(identity.get(), group.data(), &is_member) && is_member;
  }

  bool is_local_system(HANDLE token) override { return windows::user_of(token) == windows::kLocalSystem; }
};

}  // namespace

LogonSystem& real_logon_system() {
  static RealLogonSystem system;
  return system;
}

}  // namespace tessera::winsvc
