// Moving bytes, as the file stores them, between memory and a view.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/files/file.hpp"

namespace tessera::mpi::files {

// Up to about this many bytes, copying them costs less than one more system call.
inline constexpr std::int64_t kBytesWorthACall = 4096;

// Temporary memory that is not cleared, and that keeps nothing when it grows.
class GrowingScratch {
 public:
  std::span<std::byte> take(std::int64_t bytes) {
    const auto size = static_cast<std::size_t>(bytes);
    if (!memory_ || size > size_) {
      memory_.emplace(size);
      size_ = size;
    }
    return {memory_->data(), size};
  }

 private:
  std::optional<Scratch> memory_;
  std::size_t size_ = 0;
};

struct IoOperation {
  Direction direction;
  Ref<const View> view;
  std::int64_t position;
  Buffer data;

  std::int64_t bytes() const { return static_cast<std::int64_t>(data.bytes); }
};

// Both tell how many bytes were moved, which are fewer than asked for only when a read meets the end of the file.
std::int64_t independent_io(const File& file, const IoOperation& operation);
Task two_phase_io(CollectiveCall call, const File& file, IoOperation operation, std::int64_t& moved);

}  // namespace tessera::mpi::files
