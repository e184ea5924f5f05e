#include <tessera/windows_security.hpp>

#include "manager/logs/log_files.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

// Far past the file's end, since a lock bars others from the bytes that it covers.
constexpr DWORD kLockedByte = 1 << 30;
constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
constexpr std::int64_t kTicksPerSecond = 10'000'000;
constexpr std::int64_t kSecondsFrom1601To1970 = 11'644'473'600;

std::error_code last_error() { return {static_cast<int>(GetLastError()), windows::category()}; }

[[noreturn]] void fail(const char* verb, const std::filesystem::path& path) {
  const DWORD error = GetLastError();
  windows::fail(std::string("cannot ") + verb + ' ' + to_utf8(path), error);
}

OVERLAPPED place_at(std::uint64_t offset) {
  OVERLAPPED place{};
  place.Offset = static_cast<DWORD>(offset);
  place.OffsetHigh = static_cast<DWORD>(offset >> 32);
  return place;
}

windows::Permissions owner_alone() { return windows::Permissions(L"D:P(A;OICI;FA;;;" + windows::own_user() + L")"); }

windows::Object open_to_read(const std::filesystem::path& path) {
  windows::Object file(CreateFileW(path.c_str(), GENERIC_READ, kShareAll, nullptr, OPEN_EXISTING, 0, nullptr));
  if (!file && GetLastError() != ERROR_FILE_NOT_FOUND && GetLastError() != ERROR_PATH_NOT_FOUND) fail("read", path);
  return file;
}

}  // namespace

void make_private_folder(const std::filesystem::path& folder) {
  std::error_code shows_below;
  std::filesystem::create_directories(folder.parent_path(), shows_below);
  windows::Permissions permissions = owner_alone();
  if (!CreateDirectoryW(folder.c_str(), permissions.get()) && GetLastError() != ERROR_ALREADY_EXISTS)
    fail("make", folder);
}

Handle open_log_file(const std::filesystem::path& path, LogAccess access) {
  const DWORD rights =
      access == LogAccess::append ? FILE_GENERIC_WRITE & ~FILE_WRITE_DATA : GENERIC_READ | GENERIC_WRITE;
  windows::Permissions permissions = owner_alone();
  windows::Object file(CreateFileW(path.c_str(), rights, kShareAll, permissions.get(), OPEN_ALWAYS, 0, nullptr));
  if (!file) fail("write", path);
  return Handle(windows::as_number(file.release()));
}

std::error_code rewrite_file(const Handle& file, std::string_view bytes) {
  const HANDLE handle = windows::as_handle(file.get());
  OVERLAPPED start = place_at(0);
  DWORD count = 0;
  if (!WriteFile(handle, bytes.data(), static_cast<DWORD>(bytes.size()), &count, &start)) return last_error();
  // Windows may put off changing the time until the file is closed.
  FILETIME now{};
  GetSystemTimeAsFileTime(&now);
  SetFileTime(handle, nullptr, nullptr, &now);
  return {};
}

std::error_code flush_file(const Handle& file) {
  const bool is_done = FlushFileBuffers(windows::as_handle(file.get())) || GetLastError() == ERROR_ACCESS_DENIED;
  return is_done ? std::error_code() : last_error();
}

void hold_file_lock(const Handle& file) {
  OVERLAPPED place = place_at(kLockedByte);
  LockFileEx(windows::as_handle(file.get()), 0, 0, 1, 0, &place);
}

std::optional<FileFacts> file_facts(const std::filesystem::path& path) {
  const windows::Object file = open_to_read(path);
  if (!file) return std::nullopt;
  BY_HANDLE_FILE_INFORMATION status{};
  if (!GetFileInformationByHandle(file.get(), &status)) fail("read", path);
  const FILETIME& time = status.ftLastWriteTime;
  FileFacts facts{
      std::uint64_t{status.nFileSizeHigh} << 32 | status.nFileSizeLow,
      (std::int64_t{time.dwHighDateTime} << 32 | time.dwLowDateTime) / kTicksPerSecond - kSecondsFrom1601To1970};
  OVERLAPPED place = place_at(kLockedByte);
  if (LockFileEx(file.get(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &place)) {
    UnlockFileEx(file.get(), 0, 1, 0, &place);
    facts.is_locked = false;
  } else if (GetLastError() == ERROR_LOCK_VIOLATION) {
    facts.is_locked = true;
  }
  return facts;
}

std::optional<std::string> read_file_piece(const std::filesystem::path& path, std::uint64_t offset, std::size_t most) {
  const windows::Object file = open_to_read(path);
  if (!file) return std::nullopt;
  std::string bytes(most, '\0');
  OVERLAPPED place = place_at(offset);
  DWORD count = 0;
  if (!ReadFile(file.get(), bytes.data(), static_cast<DWORD>(most), &count, &place) &&
      GetLastError() != ERROR_HANDLE_EOF)
    fail("read", path);
  bytes.resize(count);
  return bytes;
}

}  // namespace tessera::manager
