#include <tessera/windows.hpp>

#include <algorithm>
#include <optional>
#include <vector>

#include "tools/windows/installer/environment.hpp"

namespace tessera::installer {
namespace {

namespace fs = std::filesystem;

constexpr const wchar_t* kVariablesKey = LR"(SYSTEM\CurrentControlSet\Control\Session Manager\Environment)";
constexpr const wchar_t* kMicrosoftsKey = LR"(SOFTWARE\Microsoft\MPI)";

struct Pointer {
  const wchar_t* key;
  const wchar_t* name;
  std::wstring value;
};

// Microsoft's values end with a backslash, and projects rely on it.
std::vector<Pointer> pointers_to(const fs::path& folder) {
  const std::wstring root = (folder / "").native();
  return {{kVariablesKey, L"MSMPI_BIN", root + LR"(bin\)"},
          {kVariablesKey, L"MSMPI_INC", root + LR"(include\msmpi\)"},
          {kVariablesKey, L"MSMPI_LIB64", root + LR"(lib\)"},
          {kMicrosoftsKey, L"InstallRoot", root}};
}

std::optional<std::wstring> read_value(const wchar_t* key, const wchar_t* name) {
  constexpr DWORD kAsStored = RRF_RT_ANY | RRF_NOEXPAND;
  DWORD bytes = 0;
  LSTATUS error = RegGetValueW(HKEY_LOCAL_MACHINE, key, name, kAsStored, nullptr, nullptr, &bytes);
  if (error == ERROR_FILE_NOT_FOUND) return std::nullopt;
  std::vector<wchar_t> text(bytes / sizeof(wchar_t) + 2);
  if (error == ERROR_SUCCESS)
    error = RegGetValueW(HKEY_LOCAL_MACHINE, key, name, kAsStored, nullptr, text.data(), &bytes);
  if (error != ERROR_SUCCESS) windows::fail("cannot read " + windows::utf8(name), error);
  return text.data();
}

void write_value(const wchar_t* key, const wchar_t* name, DWORD type, const std::wstring& value) {
  const auto bytes = static_cast<DWORD>((value.size() + 1) * sizeof(wchar_t));
  const LSTATUS error = RegSetKeyValueW(HKEY_LOCAL_MACHINE, key, name, type, value.c_str(), bytes);
  if (error != ERROR_SUCCESS) windows::fail("cannot set " + windows::utf8(name), error);
}

void remove_key_if_empty(const wchar_t* name) {
  HKEY key = nullptr;
  if (RegOpenKeyExW(HKEY_LOCAL_MACHINE, name, 0, KEY_QUERY_VALUE, &key) != ERROR_SUCCESS) return;
  DWORD values = 1;
  RegQueryInfoKeyW(key, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, &values, nullptr, nullptr, nullptr,
                   nullptr);
  RegCloseKey(key);
  if (values == 0) RegDeleteKeyW(HKEY_LOCAL_MACHINE, name);  // which spares one that has keys below it
}

bool is_same_name(const std::wstring& one, const std::wstring& other) {
  return CompareStringOrdinal(one.c_str(), -1, other.c_str(), -1, TRUE) == CSTR_EQUAL;
}

// Intel's MPI has an mpiexec too, but no smpd.
bool holds_microsofts_launcher(const std::wstring& entry) {
  std::wstring expanded(UNICODE_STRING_MAX_CHARS, L'\0');
  ExpandEnvironmentStringsW(entry.c_str(), expanded.data(), static_cast<DWORD>(expanded.size()));
  const fs::path folder = expanded.c_str();
  std::error_code unknown;
  return folder.has_root_name() && fs::exists(folder / "mpiexec.exe", unknown) &&
         fs::exists(folder / "smpd.exe", unknown);
}

// The installer's own table has appended the entry, and will remove it. It goes no further ahead than it must.
void place_in_path(const std::wstring& bin) {
  const std::wstring before = read_value(kVariablesKey, L"Path").value_or(L"");
  std::vector<std::wstring> entries;
  for (std::size_t start = 0; start < before.size();) {
    std::wstring entry = before.substr(start, before.find(L';', start) - start);
    start += entry.size() + 1;
    if (!is_same_name(entry, bin)) entries.push_back(std::move(entry));
  }
  entries.insert(std::ranges::find_if(entries, holds_microsofts_launcher), bin);
  std::wstring after;
  for (const std::wstring& entry : entries) after += entry + L';';
  after.pop_back();
  if (after != before) write_value(kVariablesKey, L"Path", REG_EXPAND_SZ, after);
}

}  // namespace

void publish_installation(const fs::path& folder) {
  for (const auto& [key, name, value] : pointers_to(folder)) {
    if (read_value(key, name).value_or(L"").empty()) write_value(key, name, REG_SZ, value);
  }
  place_in_path((folder / "bin").native());
}

void withdraw_installation(const fs::path& folder) {
  for (const auto& [key, name, value] : pointers_to(folder)) {
    if (is_same_name(read_value(key, name).value_or(L""), value)) RegDeleteKeyValueW(HKEY_LOCAL_MACHINE, key, name);
  }
  remove_key_if_empty(kMicrosoftsKey);
}

}  // namespace tessera::installer
