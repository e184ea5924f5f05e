#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace tessera {

// Zeroed memory that the same user's other processes can map by its name, while its maker holds it. Nothing of it
// outlasts them. The constructors throw std::system_error.
class SharedMemory {
 public:
  explicit SharedMemory(std::size_t bytes);
  explicit SharedMemory(std::string name);
  ~SharedMemory();
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;

  void* data() const { return data_; }
  std::size_t size() const { return size_; }
  const std::string& name() const { return name_; }

 private:
  std::string name_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
  std::intptr_t handle_ = -1;
};

}  // namespace tessera
