#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <tessera/posix_memory_file.hpp>

#include "system.hpp"

namespace tessera::shm {
namespace {

[[noreturn]] void fail(const char* what) { throw std::system_error(errno, std::generic_category(), what); }

using posix::MemoryFiles;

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

std::optional<std::uint64_t> process_id_namespace() {
  struct stat facts {};
  if (stat("/proc/self/ns/pid", &facts) != 0) return std::nullopt;
  return facts.st_ino;
}

MemoryFile::MemoryFile(std::size_t bytes) : handle_(MemoryFiles::make(bytes)) {}

MemoryFile::MemoryFile(std::string_view locator) : handle_(MemoryFiles::open(locator)) {
  if (handle_ < 0) fail("cannot open the other process's shared memory");
}

MemoryFile::~MemoryFile() { MemoryFiles::close(static_cast<int>(handle_)); }

bool MemoryFile::can_open(std::string_view locator) {
  const int file = MemoryFiles::open(locator);
  return file >= 0 && close(file) == 0;
}

bool MemoryFile::is_gone(std::string_view locator) { return MemoryFiles::is_maker_gone(locator); }

std::string MemoryFile::locator() const { return MemoryFiles::locator_of(static_cast<int>(handle_)); }

Mapping::Mapping(const MemoryFile& file, std::size_t offset, std::size_t bytes) : bytes_(bytes) {
  // Touching a page past the file's end would raise SIGBUS.
  struct stat facts {};
  if (fstat(static_cast<int>(file.handle_), &facts) == 0 && offset + bytes > static_cast<std::size_t>(facts.st_size)) {
    throw std::system_error(EINVAL, std::generic_category(), "the shared memory is smaller than its owner says");
  }
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, static_cast<int>(file.handle_),
                      static_cast<off_t>(offset));
  if (memory == MAP_FAILED) fail("cannot map shared memory");  // NOLINT(performance-no-int-to-ptr)
  data_ = static_cast<std::byte*>(memory);
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

// Yama lets only ancestors in, unless a process names one whose descendants may come too.
void permit_copies_by_descendants_of(std::uint32_t process_id) { prctl(PR_SET_PTRACER, process_id, 0, 0, 0); }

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
