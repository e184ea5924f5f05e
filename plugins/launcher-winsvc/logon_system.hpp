#pragma once

#include <tessera/windows.hpp>

namespace tessera::winsvc {

struct Profile {
  std::wstring name;          // of a new one's folder
  std::wstring roaming_path;  // empty for one that each machine keeps by itself
};

// The calls that need real accounts and a real service. Tests put a fake in their place. Each gives a Windows error.
class LogonSystem {
 public:
  virtual ~LogonSystem() = default;

  // `domain` is null for a name of the form user@domain.
  virtual DWORD log_on(const wchar_t* user, const wchar_t* domain, const wchar_t* password, DWORD kind,
                       HANDLE* token) = 0;
  // What the system does not tell is empty.
  virtual Profile find_profile(HANDLE token) = 0;
  virtual DWORD load_profile(HANDLE token, Profile wanted, HANDLE* profile) = 0;
  virtual void unload_profile(HANDLE token, HANDLE profile) = 0;
  // Such as by WinRM or with an ssh key. It has no credentials with which to reach a share.
  virtual bool is_network_logon(HANDLE token) = 0;
  virtual bool is_local_system(HANDLE token) = 0;
};

LogonSystem& real_logon_system();

}  // namespace tessera::winsvc
