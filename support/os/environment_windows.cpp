#include <tessera/windows.hpp>

#include "support/os/environment.hpp"

namespace tessera {

std::optional<std::string> environment_variable(const char* name) {
  const std::wstring wide_name = windows::wide(name);
  std::wstring value(GetEnvironmentVariableW(wide_name.c_str(), nullptr, 0), L'\0');
  if (value.empty()) return std::nullopt;
  value.resize(GetEnvironmentVariableW(wide_name.c_str(), value.data(), static_cast<DWORD>(value.size())));
  return windows::utf8(value);
}

std::vector<Variable> environment_variables() {
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> block(GetEnvironmentStringsW(),
                                                                           FreeEnvironmentStringsW);
  std::vector<Variable> variables;
  for (const wchar_t* next = block.get(); next != nullptr && *next != L'\0';) {
    const std::wstring_view entry = next;
    next += entry.size() + 1;
    // Entries that start with '=' are cmd.exe's notes of each drive's working folder.
    if (const std::size_t equals = entry.find(L'='); equals != 0 && equals != std::wstring_view::npos) {
      variables.push_back({windows::utf8(entry.substr(0, equals)), windows::utf8(entry.substr(equals + 1))});
    }
  }
  return variables;
}

std::optional<std::string> home_folder() { return environment_variable("USERPROFILE"); }

}  // namespace tessera
