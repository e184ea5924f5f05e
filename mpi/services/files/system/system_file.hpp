// The operating system's files. Every call throws an Error of the standard's class, naming the file and the cause.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <string>

namespace tessera::mpi::files {

enum class FileSystem {
  local,     // on this machine: a lock costs about a microsecond, and hinders only other locks
  coherent,  // keeps its clients' caches right by itself, as Lustre and GPFS do
  nfs,       // each client has a cache of its own, and direct I/O goes straight to the server
  fuse,      // like the next, and its cache may disregard the size that other clients give the file
  unknown,   // each client may have caches, even behind direct I/O
};

class SystemFile {
 public:
  struct Options {
    bool reads = false;
    bool writes = false;
    bool creates = false;
    bool must_be_new = false;
    std::optional<int> permissions;  // of a new file, as for chmod
    bool spans_nodes = false;        // other nodes open it too
    bool is_known_to_exist = false;  // another rank has just opened it
  };

  // Other processes may open, write and delete it meanwhile. The path is UTF-8.
  SystemFile(std::string path, const Options& options);
  ~SystemFile();
  SystemFile(const SystemFile&) = delete;
  SystemFile& operator=(const SystemFile&) = delete;

  static void remove(const std::string& path);
  // False if it exists. Of all the clients that try at once, one succeeds.
  static bool make_folder(const std::string& path);
  static void remove_folder(const std::string& path) noexcept;

  // Without direct I/O, a client may write back this much around the bytes that changed. It is a power of two.
  static const std::int64_t kCacheBlock;

  // Gives fewer bytes only at the end of the file.
  std::size_t read(std::int64_t offset, std::byte* data, std::size_t bytes) const;
  // Writes all, or throws.
  void write(std::int64_t offset, const std::byte* data, std::size_t bytes) const;

  // Asks the server, where clients have caches of their own.
  std::int64_t size() const;
  void resize(std::int64_t size) const;
  // Makes sure of the storage for so many bytes; it may lengthen the file, but never shortens it.
  void reserve(std::int64_t size) const;
  // Stores this process's writes.
  void flush() const;
  // Forgets what this client has cached of these bytes; with a length of 0, up to the end of the file.
  void invalidate(std::int64_t offset, std::int64_t bytes) const;
  // Reads and writes then bypass this client's cache, if the file system agrees. It may still turn out to demand
  // alignment, and then they throw DirectIoRefused.
  void try_direct_io() const;
  void end_direct_io() const;
  struct DirectIoRefused : std::exception {};
  // Tells of writes that failed late. It may be called again.
  void close();

  // Waits until no other open file holds a conflicting lock on these bytes.
  void lock(std::int64_t offset, std::int64_t bytes, bool is_exclusive) const;
  // An exclusive lock, without waiting.
  enum class Attempt { taken, held_by_another, refused };
  Attempt try_lock(std::int64_t offset, std::int64_t bytes) const;
  void unlock(std::int64_t offset, std::int64_t bytes) const noexcept;

  const std::string& path() const { return path_; }
  FileSystem file_system() const { return file_system_; }
  bool has_client_caches() const { return file_system_ != FileSystem::local && file_system_ != FileSystem::coherent; }
  // Whether this machine runs an NFS server.
  bool may_be_exported() const { return may_be_exported_; }
  // Processes of one node share a cache if this is the same.
  std::int64_t mount() const { return mount_; }
  bool is_direct() const { return is_direct_; }
  bool has_unflushed_changes() const { return has_unflushed_changes_; }
  // A file that was opened only for writing is readable too, if the system allows that.
  bool is_readable() const { return is_readable_; }

 private:
  std::string path_;
  std::intptr_t handle_ = -1;
  FileSystem file_system_ = FileSystem::unknown;
  std::int64_t mount_ = 0;
  mutable bool is_direct_ = false;
  mutable bool has_unflushed_changes_ = false;
  bool is_readable_ = false;
  bool may_be_exported_ = false;
};

class RangeLock {
 public:
  RangeLock(const SystemFile& file, std::int64_t offset, std::int64_t bytes, bool is_exclusive)
      : file_(file), offset_(offset), bytes_(bytes) {
    file.lock(offset, bytes, is_exclusive);
  }
  ~RangeLock() { file_.unlock(offset_, bytes_); }
  RangeLock(const RangeLock&) = delete;
  RangeLock& operator=(const RangeLock&) = delete;

 private:
  const SystemFile& file_;
  std::int64_t offset_;
  std::int64_t bytes_;
};

}  // namespace tessera::mpi::files
