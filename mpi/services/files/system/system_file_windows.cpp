#include <tessera/windows.hpp>

#include <winternl.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "mpi/base/error.hpp"
#include "mpi/services/files/system/system_file.hpp"
#include "support/paths.hpp"

namespace tessera::mpi::files {
namespace {

using windows::as_handle;

// Shared folders refuse much larger ones for lack of resources.
constexpr std::size_t kLargestTransfer = 16 << 20;
constexpr DWORD kQuotaExceeded = 1295;  // ERROR_DISK_QUOTA_EXCEEDED, which MinGW's headers lack

// An SMB client remembers for 5 s that a file is missing, and for 10 s what a folder holds.
constexpr ULONGLONG kLongestCachedAbsenceMs = 11'000;
constexpr DWORD kAbsenceCheckMs = 100;

bool lies_on_share(const std::string& path) {
  const std::string whole = absolute_path(path);
  return is_network_path(whole) || GetDriveTypeW(windows::wide(whole.substr(0, 3)).c_str()) == DRIVE_REMOTE;
}

ErrorClass class_of(DWORD error) {
  switch (error) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
      return ErrorClass::no_such_file;
    case ERROR_FILE_EXISTS:
    case ERROR_ALREADY_EXISTS:
      return ErrorClass::file_exists;
    case ERROR_ACCESS_DENIED:
    case ERROR_NETWORK_ACCESS_DENIED:
      return ErrorClass::access;
    case ERROR_WRITE_PROTECT:
      return ErrorClass::read_only;
    case ERROR_DISK_FULL:
    case ERROR_HANDLE_DISK_FULL:
      return ErrorClass::no_space;
    case kQuotaExceeded:
      return ErrorClass::quota;
    case ERROR_SHARING_VIOLATION:
    case ERROR_LOCK_VIOLATION:
    case ERROR_USER_MAPPED_FILE:
      return ErrorClass::file_in_use;
    case ERROR_BAD_NET_NAME:
    case ERROR_BAD_NETPATH:
    case ERROR_BAD_PATHNAME:
    case ERROR_DIRECTORY:
    case ERROR_FILENAME_EXCED_RANGE:
    case ERROR_INVALID_NAME:
      return ErrorClass::bad_file;
    default:
      return ErrorClass::io;
  }
}

[[noreturn]] void fail_to(const char* action, const std::string& path, DWORD error = GetLastError()) {
  // Windows says only that access to a folder is denied.
  const DWORD attributes = GetFileAttributesW(windows::wide(path).c_str());
  if (attributes != INVALID_FILE_ATTRIBUTES && (attributes & FILE_ATTRIBUTE_DIRECTORY) != 0) {
    fail(ErrorClass::bad_file, R"(cannot {} "{}": it is a folder)", action, path);
  }
  fail(class_of(error), R"(cannot {} "{}": {})", action, path, windows::reason(error));
}

DWORD low_half(std::int64_t number) { return static_cast<DWORD>(number); }
DWORD high_half(std::int64_t number) { return static_cast<DWORD>(number >> 32); }

OVERLAPPED at(std::int64_t offset) {
  OVERLAPPED place{};
  place.Offset = low_half(offset);
  place.OffsetHigh = high_half(offset);
  return place;
}

DWORD portion(std::size_t bytes) { return static_cast<DWORD>(std::min(bytes, kLargestTransfer)); }

// Locks here keep reads and writes out too, so not even a disk counts as `local`.
FileSystem file_system_of(HANDLE file) {
  if (GetFileType(file) != FILE_TYPE_DISK) return FileSystem::coherent;
  constexpr ULONG kRemoteDevice = 0x10;  // FILE_REMOTE_DEVICE, of the driver kit
  IO_STATUS_BLOCK status{};
  FILE_FS_DEVICE_INFORMATION device{};
  std::array<wchar_t, MAX_PATH + 1> name{};
  if (NtQueryVolumeInformationFile(file, &status, &device, sizeof device, FileFsDeviceInformation) < 0 ||
      (device.Characteristics & kRemoteDevice) != 0 ||
      !GetVolumeInformationByHandleW(file, nullptr, 0, nullptr, nullptr, nullptr, name.data(), MAX_PATH + 1)) {
    return FileSystem::unknown;
  }
  constexpr std::array<std::wstring_view, 5> kDisks{L"NTFS", L"ReFS", L"FAT", L"FAT32", L"exFAT"};
  return std::ranges::count(kDisks, std::wstring_view(name.data())) > 0 ? FileSystem::coherent : FileSystem::unknown;
}

}  // namespace

// A client sends just the bytes written under a lock. A wider lock would fail other programs' reads of the rest.
const std::int64_t SystemFile::kCacheBlock = 1;

// A new file takes its folder's access list, whatever `permissions` says.
SystemFile::SystemFile(std::string path, const Options& options) : path_(std::move(path)) {
  const std::wstring name = windows::wide(path_);
  const auto open_for = [&](DWORD access) {
    const DWORD creation = !options.creates ? OPEN_EXISTING : options.must_be_new ? CREATE_NEW : OPEN_ALWAYS;
    const bool may_wait = options.is_known_to_exist && lies_on_share(path_);
    for (const ULONGLONG end = GetTickCount64() + kLongestCachedAbsenceMs;; Sleep(kAbsenceCheckMs)) {
      const HANDLE opened = CreateFileW(name.c_str(), access, FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE,
                                        nullptr, creation, FILE_ATTRIBUTE_NORMAL, nullptr);
      const bool is_absent = opened == INVALID_HANDLE_VALUE && class_of(GetLastError()) == ErrorClass::no_such_file;
      if (!is_absent || !may_wait || GetTickCount64() > end) return opened;
    }
  };
  HANDLE file = open_for(GENERIC_READ | (options.writes ? GENERIC_WRITE : 0));
  is_readable_ = file != INVALID_HANDLE_VALUE;
  if (!is_readable_ && GetLastError() == ERROR_ACCESS_DENIED && !options.reads) file = open_for(GENERIC_WRITE);
  if (file == INVALID_HANDLE_VALUE) fail_to("open", path_);
  handle_ = windows::as_number(file);
  // What several nodes reach is no plain disk, though a file system in user space may call itself NTFS.
  file_system_ = options.spans_nodes ? FileSystem::unknown : file_system_of(file);
  BY_HANDLE_FILE_INFORMATION facts{};
  if (GetFileInformationByHandle(file, &facts)) mount_ = facts.dwVolumeSerialNumber;
}

SystemFile::~SystemFile() {
  if (handle_ >= 0) CloseHandle(as_handle(handle_));
}

void SystemFile::remove(const std::string& path) {
  const std::wstring name = windows::wide(path);
  if (!DeleteFileW(name.c_str())) fail_to("delete", path);
}

// Access is also denied for the moment in which the folder is being removed.
bool SystemFile::make_folder(const std::string& path) {
  const std::wstring name = windows::wide(path);
  for (int tries = 100; !CreateDirectoryW(name.c_str(), nullptr); --tries) {
    const DWORD error = GetLastError();
    if (error == ERROR_ALREADY_EXISTS) return false;
    if ((error != ERROR_ACCESS_DENIED && error != ERROR_DELETE_PENDING) || tries == 0) fail_to("make", path, error);
    Sleep(10);
  }
  return true;
}

// A virus scanner may have the folder open for a moment.
void SystemFile::remove_folder(const std::string& path) noexcept {
  const std::wstring name = windows::wide(path);
  for (int tries = 100; !RemoveDirectoryW(name.c_str()) && GetLastError() == ERROR_SHARING_VIOLATION && tries > 0;
       --tries) {
    Sleep(10);
  }
}

std::size_t SystemFile::read(std::int64_t offset, std::byte* data, std::size_t bytes) const {
  std::size_t done = 0;
  for (DWORD count = 1; done < bytes && count > 0; done += count) {
    OVERLAPPED place = at(offset + static_cast<std::int64_t>(done));
    if (ReadFile(as_handle(handle_), data + done, portion(bytes - done), &count, &place)) continue;
    if (GetLastError() != ERROR_HANDLE_EOF) fail_to("read", path_);
    break;
  }
  return done;
}

void SystemFile::write(std::int64_t offset, const std::byte* data, std::size_t bytes) const {
  has_unflushed_changes_ = true;
  DWORD count = 0;
  for (std::size_t done = 0; done < bytes; done += count) {
    OVERLAPPED place = at(offset + static_cast<std::int64_t>(done));
    if (!WriteFile(as_handle(handle_), data + done, portion(bytes - done), &count, &place)) fail_to("write to", path_);
    if (count == 0) fail_to("write to", path_, ERROR_DISK_FULL);
  }
}

std::int64_t SystemFile::size() const {
  LARGE_INTEGER bytes{};
  if (!GetFileSizeEx(as_handle(handle_), &bytes)) fail_to("find the size of", path_);
  return bytes.QuadPart;
}

void SystemFile::resize(std::int64_t size) const {
  has_unflushed_changes_ = true;
  FILE_END_OF_FILE_INFO end{};
  end.EndOfFile.QuadPart = size;
  if (!SetFileInformationByHandle(as_handle(handle_), FileEndOfFileInfo, &end, sizeof end)) fail_to("resize", path_);
}

// Windows allocates all of a file's length, unless it was asked for a sparse one.
void SystemFile::reserve(std::int64_t size) const {
  if (size > this->size()) resize(size);
}

// The errors let through are those of a file opened only for reading, and of what stores nothing, such as NUL.
void SystemFile::flush() const {
  const DWORD error = FlushFileBuffers(as_handle(handle_)) ? ERROR_SUCCESS : GetLastError();
  if (error != ERROR_SUCCESS && error != ERROR_ACCESS_DENIED && error != ERROR_INVALID_FUNCTION) {
    fail_to("flush", path_, error);
  }
  has_unflushed_changes_ = false;
}

// A file system purges its cache of a file that is opened without buffering.
void SystemFile::invalidate(std::int64_t /*offset*/, std::int64_t /*bytes*/) const {
  HANDLE unbuffered = ReOpenFile(as_handle(handle_), is_readable_ ? GENERIC_READ : GENERIC_WRITE,
                                 FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, FILE_FLAG_NO_BUFFERING);
  if (unbuffered != INVALID_HANDLE_VALUE) CloseHandle(unbuffered);
}

// Windows has it only for whole sectors.
void SystemFile::try_direct_io() const {}
void SystemFile::end_direct_io() const {}

void SystemFile::close() {
  if (handle_ >= 0 && !CloseHandle(as_handle(std::exchange(handle_, -1)))) fail_to("finish writing", path_);
}

void SystemFile::lock(std::int64_t offset, std::int64_t bytes, bool is_exclusive) const {
  OVERLAPPED place = at(offset);
  const DWORD kind = is_exclusive ? LOCKFILE_EXCLUSIVE_LOCK : 0;
  if (!LockFileEx(as_handle(handle_), kind, 0, low_half(bytes), high_half(bytes), &place)) fail_to("lock", path_);
}

SystemFile::Attempt SystemFile::try_lock(std::int64_t offset, std::int64_t bytes) const {
  OVERLAPPED place = at(offset);
  constexpr DWORD kKind = LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY;
  if (LockFileEx(as_handle(handle_), kKind, 0, low_half(bytes), high_half(bytes), &place)) return Attempt::taken;
  return GetLastError() == ERROR_LOCK_VIOLATION ? Attempt::held_by_another : Attempt::refused;
}

void SystemFile::unlock(std::int64_t offset, std::int64_t bytes) const noexcept {
  OVERLAPPED place = at(offset);
  UnlockFileEx(as_handle(handle_), 0, low_half(bytes), high_half(bytes), &place);
}

}  // namespace tessera::mpi::files
