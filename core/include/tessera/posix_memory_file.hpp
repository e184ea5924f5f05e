// Memory without a name in any file system, on Linux. The same user's other processes open it by its locator while its
// maker holds it: through /proc if they may, and else from the maker's FileServer.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <system_error>
#include <tessera/posix_file_server.hpp>

namespace tessera::posix {

class MemoryFiles {
 public:
  static constexpr std::size_t kLongestLocator = 95;

  // Returns its descriptor. Throws std::system_error.
  static int make(std::size_t bytes) {
    // The limit on files applies to these too, and the system enforces it with a signal.
    if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
      throw std::system_error(
          EFBIG, std::generic_category(),
          "its shared memory needs ulimit -f to be at least " + std::to_string(bytes / 1024) + " KiB");
    }
    const int file = memfd_create("tessera", MFD_CLOEXEC);
    if (file < 0 || ftruncate(file, static_cast<off_t>(bytes)) != 0) {
      const int error = errno;
      ::close(file);
      throw std::system_error(error, std::generic_category(), "cannot make shared memory");
    }
    own().add(file);
    return file;
  }

  // For a descriptor from `make` or `open`.
  static void close(int file) {
    own().remove(file);
    ::close(file);
  }

  // "PROCESS.DESCRIPTOR.DEVICE.INODE.SERVER", of a file that this process has made. It is a secret.
  static std::string locator_of(int file) {
    // In a container, /proc may count processes otherwise than getpid does.
    std::array<char, 16> process{'0'};
    [[maybe_unused]] const ssize_t length = readlink("/proc/self", process.data(), process.size() - 1);
    const struct stat facts = facts_of(file);
    const std::lock_guard lock(own().mutex_);
    return std::string(process.data()) + '.' + std::to_string(file) + '.' + std::to_string(facts.st_dev) + '.' +
           std::to_string(facts.st_ino) + '.' + own().server_->address();
  }

  // A descriptor, or -1.
  static int open(std::string_view locator) {
    const Locator parts(locator);
    const int file = parts.shows_in_proc() ? ::open(parts.path().c_str(), O_RDWR | O_CLOEXEC) : -1;
    return file >= 0 ? file : FileServer::fetch(parts.server, parts.inode);
  }

  // Whether its maker has ended or holds no such files any more. It does not wait for that process.
  static bool is_maker_gone(std::string_view locator) {
    const Locator parts(locator);
    return !parts.shows_in_proc() && !FileServer::is_running(parts.server);
  }

 private:
  struct Locator {
    explicit Locator(std::string_view text) {
      for (std::uint64_t* number : {&process, &descriptor, &device, &inode}) {
        const char* const end = std::from_chars(text.data(), text.data() + text.size(), *number).ptr;
        text.remove_prefix(std::min(text.size(), static_cast<std::size_t>(end - text.data()) + 1));
      }
      server = text;
    }

    std::string path() const { return "/proc/" + std::to_string(process) + "/fd/" + std::to_string(descriptor); }
    // In another container the path may lead to some other process's file.
    bool shows_in_proc() const {
      struct stat facts {};
      return stat(path().c_str(), &facts) == 0 && facts.st_dev == device && facts.st_ino == inode &&
             facts.st_uid == geteuid();
    }

    std::uint64_t process = 0;
    std::uint64_t descriptor = 0;
    std::uint64_t device = 0;
    std::uint64_t inode = 0;
    std::string_view server;
  };

  // Never destroyed, for the program may exit while the server runs.
  static MemoryFiles& own() {
    static auto* const files = new MemoryFiles;
    return *files;
  }

  // A forked child starts with none, and with a mutex that no lost thread holds.
  MemoryFiles() {
    pthread_atfork([] { own().mutex_.lock(); }, [] { own().mutex_.unlock(); },
                   [] {
                     if (FileServer* const server = own().server_.release()) server->close_in_child();
                     own().inodes_.clear();
                     own().mutex_.unlock();
                   });
  }

  static struct stat facts_of(int file) {
    struct stat facts {};
    fstat(file, &facts);
    return facts;
  }

  void add(int file) {
    const std::lock_guard lock(mutex_);
    inodes_[file] = facts_of(file).st_ino;
    if (!server_) server_ = std::make_unique<FileServer>([this](std::uint64_t inode) { return duplicate(inode); });
  }

  // The server stops outside the lock, which its thread may be waiting for.
  void remove(int file) {
    std::unique_ptr<FileServer> idle;
    const std::lock_guard lock(mutex_);
    inodes_.erase(file);
    if (inodes_.empty()) idle = std::move(server_);
  }

  int duplicate(std::uint64_t wanted) {
    const std::lock_guard lock(mutex_);
    for (const auto& [file, inode] : inodes_) {
      if (inode == wanted) return fcntl(file, F_DUPFD_CLOEXEC, 0);
    }
    return -1;
  }

  std::mutex mutex_;
  std::map<int, std::uint64_t> inodes_;  // by descriptor
  std::unique_ptr<FileServer> server_;   // while there are any
};

}  // namespace tessera::posix
