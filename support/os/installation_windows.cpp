#include <tessera/windows.hpp>

#include <optional>

#include "support/os/environment.hpp"
#include "support/os/installation.hpp"
#include "support/paths.hpp"

namespace tessera {
namespace {

namespace fs = std::filesystem;
using windows::own_module;

std::optional<fs::path> registered_prefix() {
  std::wstring folder(UNICODE_STRING_MAX_CHARS, L'\0');
  auto bytes = static_cast<DWORD>(folder.size() * sizeof(wchar_t));
  if (RegGetValueW(HKEY_LOCAL_MACHINE, L"Software\\Tessera", L"InstallFolder", RRF_RT_REG_SZ, nullptr, folder.data(),
                   &bytes) != ERROR_SUCCESS) {
    return std::nullopt;
  }
  return (fs::path(folder.c_str()) / "bin").parent_path();  // without the installer's final backslash
}

struct Places {
  fs::path prefix;
  fs::path plugins = prefix / "lib" / "tessera";
};

// The library may lie in System32 or beside a program, whose parent folders anybody may have made. So only a folder
// named bin counts as part of an installation, and neither the PATH nor the working folder is ever asked.
Places find_places() {
  const fs::path folder = fs::path(windows::module_file(own_module())).parent_path();
  Places around{folder.parent_path()};
  if (own_module() == GetModuleHandleW(nullptr)) return around;  // one of our programs

  if (const auto agents = environment_variable(kInstallationVariable)) return {to_path(*agents)};
  std::error_code unreadable;
  if (lstrcmpiW(folder.filename().c_str(), L"bin") == 0 && fs::exists(around.plugins, unreadable)) return around;

  WIN32_FIND_DATAW found;
  if (HANDLE search = FindFirstFileW((folder / "transport-*.dll").c_str(), &found); search != INVALID_HANDLE_VALUE) {
    FindClose(search);
    return {folder, folder};
  }
  return {registered_prefix().value_or(folder)};
}

}  // namespace

const std::string& installation_prefix() {
  static const std::string prefix = to_utf8(find_places().prefix);
  return prefix;
}

std::string installed_plugin_folder() { return to_utf8(find_places().plugins); }

}  // namespace tessera
