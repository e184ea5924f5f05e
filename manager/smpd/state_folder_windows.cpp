#include <fmt/format.h>

#include <tessera/windows_security.hpp>

#include "manager/smpd/state_folder.hpp"
#include "support/os/environment.hpp"
#include "support/os/host_name.hpp"
#include "support/os/installation.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

// Not under ProgramData, where any user may be the first to make a folder.
std::filesystem::path private_folder(const std::string& last_part) {
  const bool is_the_systems = windows::is_administrator();
  const std::string name =
      (is_the_systems ? installation_prefix() + "/var/" : home_folder().value_or("") + "/.local/state/tessera/") +
      last_part;
  std::filesystem::path folder = to_path(name);
  std::error_code shows_below;
  std::filesystem::create_directories(folder.parent_path(), shows_below);
  const std::wstring owner = is_the_systems ? std::wstring(windows::kAdministrators) : windows::own_user();
  windows::Permissions permissions(L"O:" + owner + L"D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + owner + L")");
  const DWORD error = CreateDirectoryW(folder.c_str(), permissions.get()) ? ERROR_ALREADY_EXISTS : GetLastError();
  if (error != ERROR_ALREADY_EXISTS) windows::fail("cannot make " + name, error);
  return folder;
}

}  // namespace

std::filesystem::path state_folder(int port) {
  return private_folder(windows::is_administrator() ? fmt::format("smpd-{}", port)
                                                    : fmt::format("smpd-{}-{}", host_name(), port));
}

std::filesystem::path key_folder() { return private_folder("keys"); }

}  // namespace tessera::manager
