#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <system_error>

#include "system.hpp"

namespace tessera::shm {
namespace {

[[noreturn]] void fail(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

// The limit on files applies to these too, and the system enforces it with a signal.
int new_memory_file(std::size_t bytes) {
  if (rlimit limit{}; getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
    throw std::system_error(
        EFBIG, std::generic_category(),
        "its shared memory needs ulimit -f to be at least " + std::to_string(bytes / 1024) + " KiB");
  }
  return memfd_create("tessera", MFD_CLOEXEC);
}

// A locator is "PROCESS/fd/DESCRIPTOR". The kernel opens that path only for the process's own user.
std::string path_of(std::string_view locator) { return "/proc/" + std::string(locator); }

// One call moves at most 2 GiB, and stops short at a page that it cannot reach.
template <class Call>
bool copy_all(Call call, std::uint32_t process_id, const void* local, std::uint64_t remote, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const iovec here{static_cast<std::byte*>(const_cast<void*>(local)) + done, bytes - done};
    const iovec there{reinterpret_cast<void*>(remote + done), bytes - done};  // NOLINT(performance-no-int-to-ptr)
    const ssize_t count = call(static_cast<pid_t>(process_id), &here, 1, &there, 1, 0);
    if (count <= 0) return false;
    done += static_cast<std::size_t>(count);
  }
  return true;
}

}  // namespace

std::uint32_t own_process_id() { return static_cast<std::uint32_t>(getpid()); }

MemoryFile::MemoryFile(std::size_t bytes) : handle_(new_memory_file(bytes)) {
  if (handle_ < 0) fail("cannot make shared memory");
  if (ftruncate(static_cast<int>(handle_), static_cast<off_t>(bytes)) != 0) {
    close(static_cast<int>(handle_));
    fail("cannot set the size of shared memory");
  }
}

MemoryFile::MemoryFile(std::string_view locator) : handle_(open(path_of(locator).c_str(), O_RDWR | O_CLOEXEC)) {
  if (handle_ < 0) fail("cannot open the other process's shared memory");
}

MemoryFile::~MemoryFile() { close(static_cast<int>(handle_)); }

bool MemoryFile::can_open(std::string_view locator) {
  struct stat facts {};
  return stat(path_of(locator).c_str(), &facts) == 0;
}

// On older kernels only root may look for the files of a process that has died and not been waited for. But anyone can
// see that it has no memory left.
bool MemoryFile::is_gone(std::string_view locator) {
  if (can_open(locator)) return false;
  if (errno == ENOENT) return true;
  std::ifstream sizes("/proc/" + std::string(locator.substr(0, locator.find('/'))) + "/statm");
  return sizes.peek() == '0';
}

// In a container, /proc may count processes otherwise than getpid does.
std::string MemoryFile::locator() const {
  std::array<char, 32> process{};
  if (readlink("/proc/self", process.data(), process.size() - 1) < 0) return "none";
  return std::string(process.data()) + "/fd/" + std::to_string(handle_);
}

Mapping::Mapping(const MemoryFile& file, std::size_t offset, std::size_t bytes) : bytes_(bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, static_cast<int>(file.handle_),
                      static_cast<off_t>(offset));
  if (memory == MAP_FAILED) fail("cannot map shared memory");  // NOLINT(performance-no-int-to-ptr)
  data_ = static_cast<std::byte*>(memory);
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

// Yama lets only ancestors in, unless a process names one whose descendants may come too. Ranks share their parent.
void permit_copies_by_other_ranks() { prctl(PR_SET_PTRACER, getppid(), 0, 0, 0); }

bool read_process(std::uint32_t process_id, void* local, std::uint64_t remote, std::size_t bytes) {
  return copy_all(process_vm_readv, process_id, local, remote, bytes);
}

bool write_process(std::uint32_t process_id, const void* local, std::uint64_t remote, std::size_t bytes) {
  return copy_all(process_vm_writev, process_id, local, remote, bytes);
}

// Valgrind does its work through libraries that it preloads.
bool is_memory_checked() {
  const char* preloaded = std::getenv("LD_PRELOAD");
  return preloaded != nullptr && std::string_view(preloaded).find("vgpreload") != std::string_view::npos;
}

}  // namespace tessera::shm
