#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <tessera/posix_memory_file.hpp>
#include <utility>

#include "support/os/shared_memory.hpp"

namespace tessera {
namespace {

using posix::MemoryFiles;

void* map(int file, std::size_t bytes) {
  void* const data = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (data != MAP_FAILED) return data;
  const int number = errno;
  MemoryFiles::close(file);
  throw std::system_error(number, std::generic_category(), "cannot map shared memory");
}

}  // namespace

SharedMemory::SharedMemory(std::size_t bytes) : size_(bytes) {
  const int file = MemoryFiles::make(bytes);
  data_ = map(file, bytes);
  handle_ = file;
  name_ = MemoryFiles::locator_of(file);
}

SharedMemory::SharedMemory(std::string name) : name_(std::move(name)) {
  const int file = MemoryFiles::open(name_);
  if (file < 0) throw std::system_error(ENOENT, std::generic_category(), "cannot open the shared memory");
  size_ = static_cast<std::size_t>(lseek(file, 0, SEEK_END));
  data_ = map(file, size_);
  MemoryFiles::close(file);
}

SharedMemory::~SharedMemory() {
  munmap(data_, size_);
  if (handle_ >= 0) MemoryFiles::close(static_cast<int>(handle_));
}

}  // namespace tessera
