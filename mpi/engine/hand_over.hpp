// Filling memory that another core is about to read, and reading what another core has filled.
#pragma once

#include <cstddef>

namespace tessera::mpi {

// Whose cache may hold that memory now.
enum class Holder : bool { this_core, any_core };

// Below these sizes, a plain copy is as fast.
inline constexpr std::size_t kSmallestHandedOver = 192;
inline constexpr std::size_t kSmallestTakenOver = 4 << 10;

void hand_over_bytes(std::byte* to, const std::byte* from, std::size_t bytes, Holder holder);
// Only for the memory's one reader, which may be the next to fill it.
void take_over_bytes(std::byte* to, const std::byte* from, std::size_t bytes);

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
