#include <tessera/windows_security.hpp>

#include <wincred.h>

#include "core/log/log.hpp"
#include "manager/mpiexec/cli/saved_account.hpp"

namespace tessera::manager {
namespace {

// As the Credential Manager lists it.
constexpr const wchar_t* kEntry = L"Tessera MPI";
constexpr const char* kNoCredentialStore =
    "a logon by WinRM or with an ssh key has no saved accounts (error 1312). Give -pwdfile FILE with each job.";

}  // namespace

std::optional<SavedAccount> saved_account() {
  CREDENTIALW* found = nullptr;
  if (!CredReadW(kEntry, CRED_TYPE_GENERIC, 0, &found)) {
    if (GetLastError() == ERROR_NO_SUCH_LOGON_SESSION) log::info("{}", kNoCredentialStore);
    return std::nullopt;
  }
  const std::unique_ptr<CREDENTIALW, decltype(&CredFree)> owner(found, CredFree);
  const std::wstring_view password(reinterpret_cast<wchar_t*>(found->CredentialBlob),
                                   found->CredentialBlobSize / sizeof(wchar_t));
  return SavedAccount{windows::utf8(found->UserName != nullptr ? found->UserName : L""), windows::utf8(password)};
}

void save_account(const SavedAccount& account) {
  std::wstring name = kEntry;
  std::wstring user = windows::wide(account.user);
  std::wstring password = windows::wide(account.password);
  CREDENTIALW entry{.Type = CRED_TYPE_GENERIC,
                    .TargetName = name.data(),
                    .CredentialBlobSize = static_cast<DWORD>(password.size() * sizeof(wchar_t)),
                    .CredentialBlob = reinterpret_cast<BYTE*>(password.data()),
                    .Persist = CRED_PERSIST_LOCAL_MACHINE,
                    .UserName = user.data()};
  if (CredWriteW(&entry, 0)) return;
  const DWORD error = GetLastError();
  if (error == ERROR_NO_SUCH_LOGON_SESSION) throw std::runtime_error(kNoCredentialStore);
  windows::fail("cannot save the account", error);
}

bool remove_saved_account() {
  if (CredDeleteW(kEntry, CRED_TYPE_GENERIC, 0)) return true;
  if (GetLastError() != ERROR_NOT_FOUND) windows::fail("cannot remove the saved account");
  return false;
}

// Whether the account may log on in one way or another is for each node to say.
std::optional<std::string> refusal_of(const SavedAccount& account) {
  const windows::LogonName name(account.user);
  windows::Object token;
  if (LogonUserW(name.user(), name.domain(), windows::wide(account.password).c_str(), LOGON32_LOGON_NETWORK,
                 LOGON32_PROVIDER_DEFAULT, token.receiver())) {
    return std::nullopt;
  }
  const DWORD error = GetLastError();
  return error == ERROR_LOGON_TYPE_NOT_GRANTED ? std::nullopt : std::optional(windows::reason(error));
}

}  // namespace tessera::manager
