#pragma once

#include <tessera/launcher.hpp>
#include <tessera/windows.hpp>

#include "logon_system.hpp"

namespace tessera::winsvc {

// A user's logon, from which processes can be started. It is never SYSTEM's.
class Account {
 public:
  // The request's user is USER for one of this machine's accounts, DOMAIN\USER or USER@DOMAIN. Throws the reason for
  // a refusal.
  Account(LogonSystem& system, const tessera_logon& request);
  Account(plugin::Host /*host*/, const tessera_logon& request) : Account(real_logon_system(), request) {}
  Account(const Account&) = delete;
  Account& operator=(const Account&) = delete;
  ~Account();

  HANDLE token() const { return token_.get(); }
  // As CreateProcessW takes them.
  std::wstring environment() const;
  std::wstring home() const;

 private:
  void log_on(std::string_view name, std::string_view password);
  void load_profile(std::wstring_view user);
  void copy_logon(HANDLE callers_token);
  void refuse_local_system() const;

  LogonSystem& system_;
  windows::Object token_;
  HANDLE profile_ = nullptr;
};

}  // namespace tessera::winsvc
