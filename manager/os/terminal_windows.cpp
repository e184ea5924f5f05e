#include <tessera/windows.hpp>

#include <algorithm>

#include "manager/os/console_text_windows.hpp"
#include "manager/os/terminal.hpp"

namespace tessera::manager {
namespace {

constexpr wchar_t kCtrlZ = 0x1a;
constexpr std::size_t kLargestWrite = 1 << 20;

HANDLE handle_of(Stream stream) {
  return GetStdHandle(stream == Stream::output ? STD_OUTPUT_HANDLE : STD_ERROR_HANDLE);
}

bool is_console(HANDLE handle) {
  DWORD mode = 0;
  return GetConsoleMode(handle, &mode) != 0;
}

// Ctrl-C ends the read with nothing, but not the input.
std::size_t read_console(HANDLE console, std::span<char> buffer) {
  std::wstring typed(std::min<std::size_t>(buffer.size() / 3, 4096), L'\0');
  DWORD count = 0;
  while (count == 0) {
    if (!ReadConsoleW(console, typed.data(), static_cast<DWORD>(typed.size()), &count, nullptr)) return 0;
  }
  if (typed.front() == kCtrlZ) return 0;
  return windows::utf8({typed.data(), count}).copy(buffer.data(), buffer.size());
}

}  // namespace

void reserve_standard_streams() {
  for (const DWORD which : {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE}) {
    if (GetFileType(GetStdHandle(which)) != FILE_TYPE_UNKNOWN) continue;
    SetStdHandle(which, CreateFileW(L"NUL", GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                                    OPEN_EXISTING, 0, nullptr));
  }
}

std::size_t read_standard_input(std::span<char> buffer) {
  const HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
  if (is_console(input)) return read_console(input, buffer);
  DWORD count = 0;
  ReadFile(input, buffer.data(), static_cast<DWORD>(buffer.size()), &count, nullptr);
  return count;
}

std::error_code write_standard(Stream stream, std::string_view bytes) {
  std::string shown;
  if (is_terminal(stream)) bytes = shown = console_text(bytes, system_code_page());
  for (DWORD count = 0; !bytes.empty(); bytes.remove_prefix(count)) {
    const auto size = static_cast<DWORD>(std::min(bytes.size(), kLargestWrite));
    if (WriteFile(handle_of(stream), bytes.data(), size, &count, nullptr)) continue;
    const DWORD error = GetLastError();
    if (error == ERROR_NO_DATA || error == ERROR_BROKEN_PIPE || error == ERROR_PIPE_NOT_CONNECTED) {
      return std::make_error_code(std::errc::broken_pipe);
    }
    return {static_cast<int>(error), windows::category()};
  }
  return {};
}

bool is_terminal(Stream stream) { return is_console(handle_of(stream)); }

bool standard_streams_are_joined() {
  const HANDLE output = handle_of(Stream::output);
  const HANDLE error = handle_of(Stream::error);
  if (output == error || (is_console(output) && is_console(error))) return true;
  // MinGW has no link library with this call, which came with Windows 10.
  auto* const compare =
      reinterpret_cast<void*>(GetProcAddress(GetModuleHandleW(L"kernelbase.dll"), "CompareObjectHandles"));
  return compare != nullptr && reinterpret_cast<BOOL(WINAPI*)(HANDLE, HANDLE)>(compare)(output, error);
}

}  // namespace tessera::manager
