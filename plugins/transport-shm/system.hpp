// What the transport needs of the operating system. Failures throw std::system_error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tessera::shm {

// The same in all processes that can ring each other's doorbells.
std::string node_identity();
std::uint32_t own_process_id();
// An id names the same process only for those that share this. It is not 0.
std::optional<std::uint64_t> process_id_namespace();

// Memory without a name in any file system. It is gone when its last user is, however that one ends.
class MemoryFile {
 public:
  explicit MemoryFile(std::size_t bytes);
  // Opens another process's by its locator, while that process holds it.
  explicit MemoryFile(std::string_view locator);
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  static bool can_open(std::string_view locator);
  // Not merely out of reach, as after its process has changed its user.
  static bool is_gone(std::string_view locator);
  std::string locator() const;

 private:
  friend class Mapping;

  std::intptr_t handle_;
};

class Mapping {
 public:
  Mapping(const MemoryFile& file, std::size_t offset, std::size_t bytes);
  Mapping(Mapping&& other) noexcept : data_(std::exchange(other.data_, nullptr)), bytes_(other.bytes_) {}
  Mapping& operator=(Mapping&&) = delete;
  ~Mapping();

  std::byte* data() const { return data_; }
  std::size_t size() const { return bytes_; }

 private:
  std::byte* data_;
  std::size_t bytes_;
};

// Something to sleep on that any process on the node can make ready, knowing only its number.
class Doorbell {
 public:
  Doorbell();
  ~Doorbell();
  Doorbell(const Doorbell&) = delete;
  Doorbell& operator=(const Doorbell&) = delete;

  std::uint64_t number() const { return number_; }
  std::intptr_t handle() const { return handle_; }
  // False if there is no such doorbell any more.
  bool ring(std::uint64_t other_number) const;
  void clear() const;

 private:
  std::intptr_t handle_;
  std::uint64_t number_ = 0;
};

// A heavy fence acts as a fence in every running process that has enabled it. False if the system has none.
bool enable_heavy_fence();
void heavy_fence();

// Single copies between processes (CMA). They return false where the system forbids them.
void permit_copies_by_descendants_of(std::uint32_t process_id);
bool read_process(std::uint32_t process_id, void* local, std::uint64_t remote, std::size_t bytes);
bool write_process(std::uint32_t process_id, const void* local, std::uint64_t remote, std::size_t bytes);

// Whether a checker is watching, which would not see another process fill this one's memory.
bool is_memory_checked();

}  // namespace tessera::shm
