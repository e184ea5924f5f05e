// A copy loop for the processors and sizes at which it beats the string move that memcpy would use.
#pragma once

#ifdef __x86_64__

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "mpi/base/copy/cache_hints.hpp"

namespace tessera::mpi {

// Whose cache lines to prefetch for writing, ahead of the copy.
enum class Prefetch { nothing, source, target };

// Needs AVX2.
template <Prefetch kPrefetch>
[[gnu::target("avx2")]] void vector_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  using Vector [[gnu::vector_size(32), gnu::aligned(1), gnu::may_alias]] = char;
  constexpr std::size_t kLine = 2 * sizeof(Vector);
  constexpr std::size_t kAhead = 16 * kLine;
  if (bytes < kLine) {
    std::memcpy(to, from, bytes);
    return;
  }
  const auto prefetch = [&](std::size_t at) {
    if (kPrefetch != Prefetch::nothing && at < bytes)
      prefetch_for_write((kPrefetch == Prefetch::source ? from : to) + at);
  };
  const auto move_line = [&](std::size_t at) {
    for (const std::size_t half : {at, at + sizeof(Vector)}) {
      *reinterpret_cast<Vector*>(to + half) = *reinterpret_cast<const Vector*>(from + half);
    }
    asm volatile("");  // Or the compiler turns the loop back into a memcpy.
  };
  for (std::size_t at = 0; at < kAhead; at += kLine) prefetch(at);
  move_line(0);
#pragma GCC unroll 2
  for (std::size_t at = -reinterpret_cast<std::uintptr_t>(to) % kLine; at + kLine < bytes; at += kLine) {
    prefetch(at + kAhead);
    move_line(at);
  }
  move_line(bytes - kLine);
}

}  // namespace tessera::mpi

#endif
