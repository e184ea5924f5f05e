// Windows tells only that a program could not be loaded. Its file tells why.
#pragma once

#include <tessera/windows.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace tessera::windows {
namespace detail {

inline constexpr DWORD kMostImports = 1024;

// Reads the parts of a PE file. What lies outside the file reads as zeroes.
class Image {
 public:
  explicit Image(const std::wstring& path)
      : file_(CreateFileW(path.c_str(), GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr, OPEN_EXISTING, 0,
                          nullptr)),
        start_(static_cast<DWORD>(at<IMAGE_DOS_HEADER>(0).e_lfanew)) {
    const auto headers = at<IMAGE_NT_HEADERS32>(start_);
    if (headers.Signature != IMAGE_NT_SIGNATURE) return;
    is_32_bit_ = headers.OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR32_MAGIC;
    const DWORD table = start_ + offsetof(IMAGE_NT_HEADERS32, OptionalHeader) + headers.FileHeader.SizeOfOptionalHeader;
    for (DWORD i = 0; i < headers.FileHeader.NumberOfSections; ++i) {
      sections_.push_back(at<IMAGE_SECTION_HEADER>(table + i * IMAGE_SIZEOF_SECTION_HEADER));
    }
  }

  bool is_for_linux() const { return at<std::array<char, 4>>(0) == std::array{'\x7f', 'E', 'L', 'F'}; }
  bool is_32_bit() const { return is_32_bit_; }

  std::vector<std::string> imports() const {
    const DWORD table = is_32_bit_ ? import_table<IMAGE_NT_HEADERS32>() : import_table<IMAGE_NT_HEADERS64>();
    std::vector<std::string> names;
    for (DWORD i = 0; table != 0 && i < kMostImports; ++i) {
      const auto entry = loaded_at<IMAGE_IMPORT_DESCRIPTOR>(table + i * sizeof(IMAGE_IMPORT_DESCRIPTOR));
      if (entry.Name == 0) break;
      const auto name = loaded_at<std::array<char, MAX_PATH>>(entry.Name);
      names.emplace_back(name.begin(), std::find(name.begin(), name.end(), '\0'));
    }
    return names;
  }

 private:
  template <class T>
  T at(DWORD offset) const {
    T value{};
    OVERLAPPED place{};
    place.Offset = offset;
    DWORD count = 0;
    ReadFile(file_.get(), &value, sizeof value, &count, &place);
    return value;
  }

  template <class T>
  T loaded_at(DWORD address) const {
    for (const IMAGE_SECTION_HEADER& section : sections_) {
      const DWORD within = address - section.VirtualAddress;
      if (within < section.SizeOfRawData) return at<T>(section.PointerToRawData + within);
    }
    return {};
  }

  template <class Headers>
  DWORD import_table() const {
    return at<Headers>(start_).OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  }

  Object file_;
  DWORD start_;
  bool is_32_bit_ = false;
  std::vector<IMAGE_SECTION_HEADER> sections_;
};

inline bool is_the_systems(const std::wstring& dll) {
  const HMODULE module = LoadLibraryExW(dll.c_str(), nullptr, LOAD_LIBRARY_AS_DATAFILE | LOAD_LIBRARY_SEARCH_SYSTEM32);
  if (module != nullptr) FreeLibrary(module);
  return module != nullptr || dll.starts_with(L"api-ms-") || dll.starts_with(L"ext-ms-");
}

}  // namespace detail

struct ProgramFile {
  bool is_for_linux = false;
  bool is_32_bit = false;
  std::vector<std::string> imports;  // the DLLs that it needs in order to load

  // What cannot be read as a program or a DLL needs nothing.
  static ProgramFile read(const std::wstring& path) {
    const detail::Image image(path);
    return {image.is_for_linux(), image.is_32_bit(), image.imports()};
  }

  bool needs(const char* dll) const {
    return std::any_of(imports.begin(), imports.end(),
                       [&](const auto& name) { return lstrcmpiA(name.c_str(), dll) == 0; });
  }
};

// Empty if the file is in none of the folders, which are joined by semicolons.
inline std::wstring find_in_folders(const std::wstring& folders, const std::wstring& name) {
  std::wstring path(UNICODE_STRING_MAX_CHARS, L'\0');
  path.resize(SearchPathW(folders.c_str(), name.c_str(), nullptr, UNICODE_STRING_MAX_CHARS, path.data(), nullptr));
  return path;
}

struct NeededDll {
  std::string name;
  bool is_missing = false;
};

// The DLLs that a program needs, perhaps through others. They may be beside it, the system's, or in `more_folders`.
inline std::vector<NeededDll> needed_dlls(const std::wstring& program, const std::wstring& more_folders) {
  const std::wstring folders = program.substr(0, program.find_last_of(L"\\/") + 1) + L';' + more_folders;
  std::vector<NeededDll> needed;
  std::set<std::string> seen;
  for (std::vector<std::wstring> unread{program}; !unread.empty();) {
    const ProgramFile file = ProgramFile::read(unread.back());
    unread.pop_back();
    for (const std::string& name : file.imports) {
      if (!seen.insert(name).second) continue;
      needed.push_back({name});
      if (detail::is_the_systems(wide(name))) continue;
      std::wstring path = find_in_folders(folders, wide(name));
      needed.back().is_missing = path.empty();
      if (!path.empty()) unread.push_back(std::move(path));
    }
  }
  return needed;
}

inline std::optional<std::string> find_missing_dll(const std::wstring& program, const std::wstring& more_folders) {
  for (const NeededDll& dll : needed_dlls(program, more_folders)) {
    if (dll.is_missing) return dll.name;
  }
  return std::nullopt;
}

}  // namespace tessera::windows
