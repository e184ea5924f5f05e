#include <tessera/windows.hpp>

#include <tlhelp32.h>
#include <winternl.h>

#include <array>
#include <fstream>
#include <span>
#include <tessera/windows_thread.hpp>

#include "mpi/diagnostics/thread_facts.hpp"
#include "support/paths.hpp"

namespace tessera::mpi {
namespace {

constexpr DWORD kMostFrames = 62;

template <class T>
const T* within(HMODULE module, std::int64_t offset) {
  return reinterpret_cast<const T*>(reinterpret_cast<const char*>(module) + offset);
}

LONG headers_offset(HMODULE module) { return within<IMAGE_DOS_HEADER>(module, 0)->e_lfanew; }

std::string exported_function(HMODULE module, const char* code) {
  DWORD64 base = 0;
  const RUNTIME_FUNCTION* const function = RtlLookupFunctionEntry(reinterpret_cast<DWORD64>(code), &base, nullptr);
  if (function == nullptr) return {};
  const auto& directories = within<IMAGE_NT_HEADERS>(module, headers_offset(module))->OptionalHeader.DataDirectory;
  const auto& exports =
      *within<IMAGE_EXPORT_DIRECTORY>(module, directories[IMAGE_DIRECTORY_ENTRY_EXPORT].VirtualAddress);
  for (DWORD index = 0; index < exports.NumberOfNames; ++index) {
    const WORD ordinal = within<WORD>(module, exports.AddressOfNameOrdinals)[index];
    if (within<DWORD>(module, exports.AddressOfFunctions)[ordinal] != function->BeginAddress) continue;
    return within<char>(module, within<DWORD>(module, exports.AddressOfNames)[index]);
  }
  return {};
}

// Debug information counts from the base that the file asks for. The loader overwrites that in memory.
waits::CodeAddress address_in(HMODULE module, const char* code) {
  const std::string file = windows::utf8(windows::module_file(module));
  IMAGE_NT_HEADERS headers{};
  std::ifstream(to_path(file), std::ios::binary)
      .seekg(headers_offset(module))
      .read(reinterpret_cast<char*>(&headers), sizeof headers);
  return {file, static_cast<std::int64_t>(headers.OptionalHeader.ImageBase) + (code - within<char>(module, 0))};
}

// The loader keeps its helpers for half a minute. They start where every pool's threads do, which may call MPI, so only
// a flag in a thread's environment block tells them apart. Microsoft's symbols show it, but its manuals do not.
bool is_loader_worker(DWORD id) {
  constexpr std::size_t kSameTebFlags = 0x17EE;
  constexpr USHORT kLoaderWorker = 1 << 13;
  struct {
    NTSTATUS exit_status;
    const char* block;
    std::array<void*, 4> rest;
  } basics{};
  USHORT flags = 0;
  const windows::Object thread(OpenThread(THREAD_QUERY_INFORMATION, FALSE, id));
  return NtQueryInformationThread(thread.get(), ThreadBasicInformation, &basics, sizeof basics, nullptr) == 0 &&
         ReadProcessMemory(GetCurrentProcess(), basics.block + kSameTebFlags, &flags, sizeof flags, nullptr) &&
         (flags & kLoaderWorker) != 0;
}

}  // namespace

std::vector<StackFrame> stack_frames() {
  std::array<void*, kMostFrames> returns{};
  const std::size_t depth = CaptureStackBackTrace(0, kMostFrames, returns.data(), nullptr);
  std::vector<StackFrame> frames;
  for (void* const after_call : std::span(returns).first(depth)) {
    const char* const call = static_cast<char*>(after_call) - 1;
    HMODULE module = nullptr;
    if (!GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                            reinterpret_cast<const wchar_t*>(call), &module)) {
      continue;
    }
    if (module == windows::own_module()) {
      frames.push_back({{}, exported_function(module, call), true});
    } else {
      frames.push_back({address_in(module, call), {}, false});
    }
  }
  return frames;
}

std::optional<int> count_threads() {
  const windows::Object snapshot(CreateToolhelp32Snapshot(TH32CS_SNAPTHREAD, 0));
  THREADENTRY32 thread{.dwSize = sizeof thread};
  int count = 0;
  for (BOOL more = Thread32First(snapshot.get(), &thread); more; more = Thread32Next(snapshot.get(), &thread)) {
    if (thread.th32OwnerProcessID != GetCurrentProcessId()) continue;
    const std::wstring mark = windows::service_thread_mark(thread.th32ThreadID);
    if (!windows::Object(OpenEventW(SYNCHRONIZE, FALSE, mark.c_str())) && !is_loader_worker(thread.th32ThreadID))
      ++count;
  }
  return count > 0 ? std::optional(count) : std::nullopt;
}

}  // namespace tessera::mpi
