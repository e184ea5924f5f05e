#include <tessera/windows.hpp>

#include <algorithm>
#include <charconv>
#include <mutex>
#include <unordered_map>

#include "system.hpp"

namespace tessera::shm {
namespace {

using windows::as_handle;
using windows::as_number;

// Opening a process is much dearer than a copy, so each stays open. That also keeps its number from being reused.
HANDLE open_process(std::uint32_t process_id) {
  static std::mutex mutex;
  static auto& opened = *new std::unordered_map<std::uint32_t, HANDLE>;
  const std::lock_guard lock(mutex);
  HANDLE& process = opened[process_id];
  if (process == nullptr) {
    process =
        OpenProcess(PROCESS_DUP_HANDLE | PROCESS_VM_READ | PROCESS_VM_WRITE | PROCESS_VM_OPERATION, FALSE, process_id);
  }
  return process;
}

// A locator is "PROCESS/HANDLE". Windows opens a process only for its own user and for administrators.
windows::Object take_handle(std::string_view locator) {
  const char* const end = locator.data() + locator.size();
  std::uint32_t process_id = 0;
  std::intptr_t theirs = 0;
  const char* const slash = std::from_chars(locator.data(), end, process_id).ptr;
  if (slash != end) std::from_chars(slash + 1, end, theirs);
  windows::Object ours;
  DuplicateHandle(open_process(process_id), as_handle(theirs), GetCurrentProcess(), ours.receiver(), 0, FALSE,
                  DUPLICATE_SAME_ACCESS);
  return ours;
}

DWORD high_half(std::size_t number) { return static_cast<DWORD>(number >> 32); }

}  // namespace

std::uint32_t own_process_id() { return GetCurrentProcessId(); }

std::optional<std::uint64_t> process_id_namespace() { return 1; }

MemoryFile::MemoryFile(std::size_t bytes)
    : handle_(as_number(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, high_half(bytes),
                                           static_cast<DWORD>(bytes), nullptr))) {
  if (handle_ == 0) windows::fail("cannot make shared memory");
}

MemoryFile::MemoryFile(std::string_view locator) : handle_(as_number(take_handle(locator).release())) {
  if (handle_ == 0) windows::fail("cannot open the other process's shared memory");
}

MemoryFile::~MemoryFile() { CloseHandle(as_handle(handle_)); }

bool MemoryFile::can_open(std::string_view locator) { return static_cast<bool>(take_handle(locator)); }

// The handle to its process stays open, and keeps the rights that it had.
bool MemoryFile::is_gone(std::string_view locator) { return !can_open(locator); }

std::string MemoryFile::locator() const { return std::to_string(own_process_id()) + '/' + std::to_string(handle_); }

Mapping::Mapping(const MemoryFile& file, std::size_t offset, std::size_t bytes)
    : data_(static_cast<std::byte*>(MapViewOfFile(as_handle(file.handle_), FILE_MAP_WRITE, high_half(offset),
                                                  static_cast<DWORD>(offset), bytes))),
      bytes_(bytes) {
  if (data_ == nullptr) windows::fail("cannot map shared memory");
}

Mapping::~Mapping() {
  if (data_ != nullptr) UnmapViewOfFile(data_);
}

void permit_copies_by_descendants_of(std::uint32_t /*process_id*/) {}

bool read_process(std::uint32_t process_id, void* local, std::uint64_t remote, std::size_t bytes) {
  const auto* source = reinterpret_cast<const void*>(remote);  // NOLINT(performance-no-int-to-ptr)
  return ReadProcessMemory(open_process(process_id), source, local, bytes, nullptr) != 0;
}

bool write_process(std::uint32_t process_id, const void* local, std::uint64_t remote, std::size_t bytes) {
  // Under Wine a longer write ends this process, if the other one reads our memory meanwhile.
  constexpr std::size_t kLongestWrite = 60 << 10;
  const HANDLE process = open_process(process_id);
  auto* target = reinterpret_cast<std::byte*>(remote);  // NOLINT(performance-no-int-to-ptr)
  for (std::size_t done = 0; done < bytes; done += kLongestWrite) {
    const std::size_t piece = std::min(kLongestWrite, bytes - done);
    if (!WriteProcessMemory(process, target + done, static_cast<const std::byte*>(local) + done, piece, nullptr)) {
      return false;
    }
  }
  return true;
}

bool is_memory_checked() { return false; }

}  // namespace tessera::shm
