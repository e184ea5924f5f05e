#pragma once

#include <cstddef>
#include <cstdint>

#include "mpi/base/buffer.hpp"

namespace tessera::mpi {

class Datatype;

// Temporary memory. Large blocks are kept for the next operation, since fresh pages cost more than filling them.
class Scratch {
 public:
  Scratch() = default;
  explicit Scratch(std::size_t bytes) { reserve(bytes); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    if (memory_ != nullptr) give_back();
  }

  // Only the first call of either allocates. The second returns the base of `count` elements of the type.
  std::byte* reserve(std::size_t bytes);
  std::byte* reserve(const Datatype& type, std::int64_t count);

  std::byte* data() const { return memory_; }
  Buffer part(std::size_t begin, std::size_t end) const { return {memory_ + begin, end - begin}; }

 private:
  void give_back();

  std::byte* memory_ = nullptr;
  std::size_t capacity_ = 0;
};

}  // namespace tessera::mpi
