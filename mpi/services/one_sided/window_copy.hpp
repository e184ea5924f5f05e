// The copy of a contiguous put or get.
#pragma once

#include <cstddef>

#include "mpi/engine/buffer.hpp"

namespace tessera::mpi::rma {

inline constexpr std::size_t kSmallestLongCopy = 2 << 10;

void copy_long(std::byte* to, const std::byte* from, std::size_t bytes);

[[gnu::always_inline]] inline void window_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  bytes < kSmallestLongCopy ? copy_bytes(to, from, bytes) : copy_long(to, from, bytes);
}

}  // namespace tessera::mpi::rma
