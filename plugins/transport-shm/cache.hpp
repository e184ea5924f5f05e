// Hints that move cache lines ahead of their use. None changes what a program computes.
#pragma once

#include <cstddef>

#include "segment.hpp"

namespace tessera::shm {

inline void prefetch_for_reading(const std::byte* line) { __builtin_prefetch(line); }

inline void prefetch_for_writing(const std::byte* line) {
#ifdef __x86_64__
  asm volatile("prefetchw %0" : : "m"(*line));
#else
  __builtin_prefetch(line, 1);
#endif
}

// Moves lines that this core has just written to the shared cache, where another core finds them sooner. That pays only
// for a few lines, which this core held before it wrote them. A processor without the instruction treats it as a no-op.
inline void demote_lines([[maybe_unused]] const std::byte* lines, [[maybe_unused]] std::size_t bytes) {
#ifdef __x86_64__
  constexpr std::size_t kLargestDemoted = 1 << 10;
  if (bytes > kLargestDemoted) return;
  for (std::size_t at = 0; at < bytes; at += kLineBytes) asm volatile("cldemote %0" : : "m"(lines[at]) : "memory");
#endif
}

}  // namespace tessera::shm
