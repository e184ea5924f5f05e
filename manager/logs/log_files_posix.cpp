#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "manager/logs/log_files.hpp"

namespace tessera::manager {
namespace {

// Far past the file's end, since on a Windows share a lock bars others from the bytes that it covers.
constexpr off_t kLockedByte = 1 << 30;

int descriptor_of(const Handle& file) { return static_cast<int>(file.get()); }

std::error_code last_error() { return {errno, std::generic_category()}; }

[[noreturn]] void fail(const char* verb, const std::filesystem::path& path) {
  const std::error_code error = last_error();
  throw std::system_error(error, std::string("cannot ") + verb + ' ' + path.string());
}

Handle open_to_read(const std::filesystem::path& path) {
  Handle file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno != ENOENT && errno != ESTALE) fail("read", path);
  return file;
}

}  // namespace

void make_private_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder.parent_path(), error);
  if (error) throw std::system_error(error, "cannot make " + folder.string());
  if (::mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST) fail("make", folder);
}

Handle open_log_file(const std::filesystem::path& path, LogAccess access) {
  const int flags = access == LogAccess::append ? O_WRONLY | O_APPEND : O_RDWR;
  Handle file(::open(path.c_str(), flags | O_CREAT | O_NOFOLLOW | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (!file) fail("write", path);
  return file;
}

std::error_code rewrite_file(const Handle& file, std::string_view bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = ::pwrite(descriptor_of(file), &bytes[done], bytes.size() - done, static_cast<off_t>(done));
    if (count < 0) return last_error();
    done += static_cast<std::size_t>(count);
  }
  return {};
}

std::error_code flush_file(const Handle& file) {
  return ::fdatasync(descriptor_of(file)) == 0 || errno == EINVAL ? std::error_code() : last_error();
}

// This kind of lock belongs to the open file, and so passes through fork.
void hold_file_lock(const Handle& file) {
  struct flock lock {
    .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = kLockedByte, .l_len = 1
  };
  ::fcntl(descriptor_of(file), F_OFD_SETLK, &lock);
}

std::optional<FileFacts> file_facts(const std::filesystem::path& path) {
  const Handle file = open_to_read(path);
  if (!file) return std::nullopt;
  struct stat status {};
  if (::fstat(descriptor_of(file), &status) != 0) fail("read", path);
  FileFacts facts{static_cast<std::uint64_t>(status.st_size), status.st_mtime};
  struct flock lock {
    .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = kLockedByte, .l_len = 1
  };
  if (::fcntl(descriptor_of(file), F_OFD_GETLK, &lock) == 0) facts.is_locked = lock.l_type != F_UNLCK;
  return facts;
}

std::optional<std::string> read_file_piece(const std::filesystem::path& path, std::uint64_t offset, std::size_t most) {
  const Handle file = open_to_read(path);
  if (!file) return std::nullopt;
  std::string bytes(most, '\0');
  const ssize_t count = ::pread(descriptor_of(file), bytes.data(), most, static_cast<off_t>(offset));
  if (count < 0) fail("read", path);
  bytes.resize(static_cast<std::size_t>(count));
  return bytes;
}

}  // namespace tessera::manager
