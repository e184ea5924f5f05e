#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <system_error>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/services/files/system/system_file.hpp"

namespace tessera::mpi::files {
namespace {

ErrorClass class_of(int number) {
  switch (number) {
    case ENOENT:
      return ErrorClass::no_such_file;
    case EEXIST:
      return ErrorClass::file_exists;
    case EACCES:
    case EPERM:
      return ErrorClass::access;
    case EROFS:
      return ErrorClass::read_only;
    case ENOSPC:
      return ErrorClass::no_space;
    case EDQUOT:
      return ErrorClass::quota;
    case EBUSY:
    case ETXTBSY:
      return ErrorClass::file_in_use;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
      return ErrorClass::bad_file;
    default:
      return ErrorClass::io;
  }
}

[[noreturn]] void fail_to(const char* action, const std::string& path, int number = errno) {
  fail(class_of(number), R"(cannot {} "{}": {})", action, path, std::generic_category().message(number));
}

template <class Call>
auto uninterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

int descriptor(std::intptr_t handle) { return static_cast<int>(handle); }

int count_nfs_server_threads() {
  std::ifstream statistics("/proc/net/rpc/nfsd");
  for (std::string word; statistics >> word && word != "th";) {
  }
  int threads = 0;
  statistics >> threads;
  return threads;
}

FileSystem file_system_of(int file) {
  struct statfs system {};
  if (fstatfs(file, &system) != 0) return FileSystem::unknown;
  // Numbers stand for the types that older kernel headers, or all, lack.
  switch (static_cast<std::uint32_t>(system.f_type)) {
    case BTRFS_SUPER_MAGIC:
    case EXT4_SUPER_MAGIC:
    case F2FS_SUPER_MAGIC:
    case ISOFS_SUPER_MAGIC:
    case MSDOS_SUPER_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
    case RAMFS_MAGIC:
    case SQUASHFS_MAGIC:
    case TMPFS_MAGIC:
    case 0x58465342:  // XFS
    case 0x2fc12fc1:  // ZFS
    case 0xca451a4e:  // bcachefs
    case 0x2011bab0:  // exFAT
    case 0x7366746e:  // NTFS
      return FileSystem::local;
    case 0x0bd00bd0:  // Lustre
    case 0x47504653:  // GPFS
    case 0x01161970:  // GFS2
    case 0x7461636f:  // OCFS2
      return FileSystem::coherent;
    case NFS_SUPER_MAGIC:
      return FileSystem::nfs;
    case 0x65735546:
      return FileSystem::fuse;
    default:
      return FileSystem::unknown;
  }
}

bool set_direct(int file, bool is_direct) {
  const int flags = fcntl(file, F_GETFL);
  return flags >= 0 && fcntl(file, F_SETFL, is_direct ? flags | O_DIRECT : flags & ~O_DIRECT) == 0;
}

// These locks belong to the open file. A process's would all go when it closed any other descriptor of the file.
int set_lock(int file, int command, short type, std::int64_t offset, std::int64_t bytes) {
  struct flock range {};
  range.l_type = type;
  range.l_whence = SEEK_SET;
  range.l_start = offset;
  range.l_len = bytes;
  return uninterrupted([&] { return fcntl(file, command, &range); });
}

}  // namespace

// The largest folio of the page cache, where pages have 4 KiB.
const std::int64_t SystemFile::kCacheBlock = std::int64_t{2} << 20;

SystemFile::SystemFile(std::string path, const Options& options) : path_(std::move(path)) {
  const auto open_for = [&](int access) {
    const int creation = options.creates ? O_CREAT | (options.must_be_new ? O_EXCL : 0) : 0;
    return uninterrupted(
        [&] { return open(path_.c_str(), access | creation | O_CLOEXEC, options.permissions.value_or(0666)); });
  };
  int file = open_for(options.writes ? O_RDWR : O_RDONLY);
  is_readable_ = file >= 0;
  if (file < 0 && errno == EACCES && !options.reads) file = open_for(O_WRONLY);
  if (file < 0) fail_to("open", path_);
  struct stat facts {};
  if (fstat(file, &facts) == 0 && S_ISDIR(facts.st_mode)) {
    ::close(file);
    fail_to("open", path_, EISDIR);
  }
  handle_ = file;
  file_system_ = S_ISREG(facts.st_mode) ? file_system_of(file) : FileSystem::coherent;
  may_be_exported_ = options.writes && file_system_ == FileSystem::local && count_nfs_server_threads() > 0;
  mount_ = static_cast<std::int64_t>(facts.st_dev);
}

SystemFile::~SystemFile() {
  if (handle_ >= 0) ::close(descriptor(handle_));
}

void SystemFile::remove(const std::string& path) {
  if (unlink(path.c_str()) != 0) fail_to("delete", path);
}

bool SystemFile::make_folder(const std::string& path) {
  if (uninterrupted([&] { return mkdir(path.c_str(), 0700); }) == 0) return true;
  if (errno != EEXIST) fail_to("make", path);
  return false;
}

void SystemFile::remove_folder(const std::string& path) noexcept {
  uninterrupted([&] { return rmdir(path.c_str()); });
}

std::size_t SystemFile::read(std::int64_t offset, std::byte* data, std::size_t bytes) const {
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t count = uninterrupted(
        [&] { return pread(descriptor(handle_), data + done, bytes - done, offset + static_cast<off_t>(done)); });
    if (count < 0 && errno == EINVAL && is_direct_) throw DirectIoRefused{};
    if (count < 0) fail_to("read", path_);
    if (count == 0) break;
    done += static_cast<std::size_t>(count);
  }
  return done;
}

void SystemFile::write(std::int64_t offset, const std::byte* data, std::size_t bytes) const {
  has_unflushed_changes_ = true;
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = uninterrupted(
        [&] { return pwrite(descriptor(handle_), data + done, bytes - done, offset + static_cast<off_t>(done)); });
    if (count < 0 && errno == EINVAL && is_direct_) throw DirectIoRefused{};
    if (count <= 0) fail_to("write to", path_, count < 0 ? errno : ENOSPC);
    done += static_cast<std::size_t>(count);
  }
}

std::int64_t SystemFile::size() const {
  if (has_client_caches()) {
    struct statx fresh {};
    if (statx(descriptor(handle_), "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE | STATX_MTIME, &fresh) != 0) {
      fail_to("find the size of", path_);
    }
    return static_cast<std::int64_t>(fresh.stx_size);
  }
  struct stat facts {};
  if (fstat(descriptor(handle_), &facts) != 0) fail_to("find the size of", path_);
  return facts.st_size;
}

void SystemFile::resize(std::int64_t size) const {
  has_unflushed_changes_ = true;
  if (uninterrupted([&] { return ftruncate(descriptor(handle_), size); }) != 0) fail_to("resize", path_);
}

// Where the file system cannot allocate, the C library writes a byte to each block, which is too slow without a cache.
void SystemFile::reserve(std::int64_t size) const {
  has_unflushed_changes_ = true;
  const bool was_direct = is_direct_ && set_direct(descriptor(handle_), false);
  int number = size > 0 ? EINTR : 0;
  while (number == EINTR) number = posix_fallocate(descriptor(handle_), 0, size);
  if (was_direct) try_direct_io();
  if (number != 0) fail_to("allocate space for", path_, number);
}

void SystemFile::flush() const {
  // EINVAL is for what stores nothing, such as /dev/null.
  if (uninterrupted([&] { return fsync(descriptor(handle_)); }) != 0 && errno != EINVAL) fail_to("flush", path_);
  has_unflushed_changes_ = false;
}

// The client's idea of the size bounds its reads, even direct ones, so that is fetched anew too.
void SystemFile::invalidate(std::int64_t offset, std::int64_t bytes) const {
  size();
  posix_fadvise(descriptor(handle_), offset, bytes, POSIX_FADV_DONTNEED);
}

// Asking after the open keeps a FUSE server from passing the flag on to a disk, which would demand alignment.
void SystemFile::try_direct_io() const { is_direct_ = set_direct(descriptor(handle_), true); }

void SystemFile::end_direct_io() const {
  if (!set_direct(descriptor(handle_), false)) fail_to("end direct I/O on", path_);
  is_direct_ = false;
}

void SystemFile::close() {
  if (handle_ < 0) return;
  if (::close(descriptor(std::exchange(handle_, -1))) != 0 && errno != EINTR) fail_to("finish writing", path_);
}

void SystemFile::lock(std::int64_t offset, std::int64_t bytes, bool is_exclusive) const {
  if (set_lock(descriptor(handle_), F_OFD_SETLKW, is_exclusive ? F_WRLCK : F_RDLCK, offset, bytes) != 0) {
    fail_to("lock", path_);
  }
}

SystemFile::Attempt SystemFile::try_lock(std::int64_t offset, std::int64_t bytes) const {
  if (set_lock(descriptor(handle_), F_OFD_SETLK, F_WRLCK, offset, bytes) == 0) return Attempt::taken;
  return errno == EAGAIN || errno == EACCES ? Attempt::held_by_another : Attempt::refused;
}

void SystemFile::unlock(std::int64_t offset, std::int64_t bytes) const noexcept {
  set_lock(descriptor(handle_), F_OFD_SETLK, F_UNLCK, offset, bytes);
}

}  // namespace tessera::mpi::files
