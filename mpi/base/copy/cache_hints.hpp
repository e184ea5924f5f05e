#pragma once

#include <cstddef>

namespace tessera::mpi {

// Belongs between two looks at a word that another core will change. Without it the processor runs many looks ahead,
// and must undo them all when the word does change.
inline void pause_spinning() {
#if defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

// Starts to take a cache line over from the core that last read it, for a store that is soon to come.
inline void prefetch_for_write(const void* line) {
#if defined(__x86_64__)
  asm volatile("prefetchw %0" : : "m"(*static_cast<const char*>(line)));
#else
  __builtin_prefetch(line, 1);
#endif
}

// Moves whole lines that have just been filled to the cache that all cores share, where a reader finds them sooner.
// That pays only for a few, and only if they were this core's already: otherwise it holds up the stores behind them.
// To a processor that lacks the instruction, it is one that does nothing.
inline void demote_lines([[maybe_unused]] const std::byte* lines, [[maybe_unused]] std::size_t bytes) {
#ifdef __x86_64__
  constexpr std::size_t kLargestDemoted = 1 << 10;
  if (bytes > kLargestDemoted) return;
  for (std::size_t at = 0; at < bytes; at += 64) asm volatile("cldemote %0" : : "m"(lines[at]) : "memory");
#endif
}

}  // namespace tessera::mpi
