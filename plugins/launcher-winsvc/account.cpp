#include "account.hpp"

#include <userenv.h>

#include <array>
#include <stdexcept>
#include <tessera/windows_security.hpp>

#include "protocol/refused_password.hpp"

namespace tessera::winsvc {
namespace {

// Each keeps the password for the network, so that ranks can reach shared folders. A lab's policy may allow its users
// only some of them.
constexpr std::array<DWORD, 3> kLogonKinds{LOGON32_LOGON_INTERACTIVE, LOGON32_LOGON_BATCH,
                                           LOGON32_LOGON_NETWORK_CLEARTEXT};

// These say nothing of the password, and another node may do better.
bool is_fault_of_node(DWORD error) {
  return error == ERROR_LOGON_TYPE_NOT_GRANTED || error == ERROR_INVALID_WORKSTATION ||
         error == ERROR_NO_LOGON_SERVERS || error == ERROR_NETLOGON_NOT_STARTED ||
         error == ERROR_TRUSTED_RELATIONSHIP_FAILURE || error == ERROR_NO_TRUST_SAM_ACCOUNT || error == ERROR_TIME_SKEW;
}

}  // namespace

Account::Account(LogonSystem& system, const tessera_logon& request) : system_(system) {
  const bool has_token = request.token != TESSERA_NO_HANDLE;
  if (request.password != nullptr && (!has_token || system.is_network_logon(windows::as_handle(request.token)))) {
    log_on(request.user, request.password);
  } else if (has_token) {
    copy_logon(windows::as_handle(request.token));
  } else {
    throw std::runtime_error(
        "a Windows node needs the account's password. Save it once with \"mpiexec -register\", or give -pwdfile FILE "
        "or -user NAME");
  }
}

void Account::log_on(std::string_view name, std::string_view password) {
  const windows::LogonName parts(name);
  std::wstring secret = windows::wide(password);
  DWORD error = ERROR_LOGON_TYPE_NOT_GRANTED;
  // Only that refusal is tried again: each wrong password counts towards locking the account.
  for (std::size_t i = 0; i < kLogonKinds.size() && error == ERROR_LOGON_TYPE_NOT_GRANTED; ++i) {
    error = system_.log_on(parts.user(), parts.domain(), secret.c_str(), kLogonKinds.at(i), token_.receiver());
  }
  SecureZeroMemory(secret.data(), secret.size() * sizeof(wchar_t));
  if (error != ERROR_SUCCESS) {
    throw std::runtime_error(windows::reason(error).append(is_fault_of_node(error) ? "" : kPasswordRefused));
  }
  refuse_local_system();
  load_profile(parts.user());
}

// Without a profile an account has neither a home nor a folder for temporary files. A local one gives it both.
void Account::load_profile(std::wstring_view user) {
  Profile wanted = system_.find_profile(token());
  if (wanted.name.empty()) wanted.name = user.substr(0, user.find(L'@'));
  DWORD error = system_.load_profile(token(), wanted, &profile_);
  if (error != ERROR_SUCCESS && !wanted.roaming_path.empty()) {
    error = system_.load_profile(token(), {wanted.name}, &profile_);
  }
  if (error != ERROR_SUCCESS) windows::fail("its profile cannot be loaded", error);
}

void Account::copy_logon(HANDLE callers_token) {
  if (!DuplicateTokenEx(callers_token, MAXIMUM_ALLOWED, nullptr, SecurityImpersonation, TokenPrimary,
                        token_.receiver())) {
    windows::fail("cannot copy the caller's logon");
  }
  refuse_local_system();
  // A child inherits handles only within our own session. Drive letters and network credentials belong to the logon,
  // and so come along.
  DWORD ours = 0;
  DWORD theirs = 0;
  DWORD bytes = 0;
  ProcessIdToSessionId(GetCurrentProcessId(), &ours);
  GetTokenInformation(token(), TokenSessionId, &theirs, sizeof theirs, &bytes);
  if (theirs != ours && !SetTokenInformation(token(), TokenSessionId, &ours, sizeof ours)) {
    windows::fail("cannot move the caller's logon to the service's session");
  }
}

Account::~Account() {
  if (profile_ != nullptr) system_.unload_profile(token(), profile_);
}

void Account::refuse_local_system() const {
  if (system_.is_local_system(token())) throw std::runtime_error("jobs never run as SYSTEM");
}

std::wstring Account::environment() const {
  void* block = nullptr;
  if (!CreateEnvironmentBlock(&block, token(), FALSE)) windows::fail("cannot read the account's variables");
  const std::unique_ptr<void, decltype(&DestroyEnvironmentBlock)> owner(block, DestroyEnvironmentBlock);
  const auto* const start = static_cast<const wchar_t*>(block);
  const wchar_t* end = start;
  while (*end != L'\0') end += std::wstring_view(end).size() + 1;
  return {start, end + 1};
}

std::wstring Account::home() const {
  std::array<wchar_t, MAX_PATH> folder{};
  DWORD length = folder.size();
  GetUserProfileDirectoryW(token(), folder.data(), &length);
  return folder.data();
}

}  // namespace tessera::winsvc
