// Copies into and out of memory that cores share. Which instructions do that fastest depends on the processor, and
// this table is the only place that knows.
#pragma once

#include <cstddef>
#include <span>

namespace tessera::mpi {

struct CopyTable {
  using Copy = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);

  const char* processor;
  Copy into_remote_lines;  // that another core has read last, and is about to read again
  Copy into_local_lines;   // that this core has read last, and another is about to read
  Copy out_of_shared;      // by the memory's only reader, which may be the next to fill it
  Copy large_private;      // between two of this process's own buffers
  Copy with_window;        // to or from a mapped window, which is seldom aligned as the other buffer is
};

// Every table that this processor can run.
std::span<const CopyTable> usable_copy_tables();
// The one for this processor.
extern const CopyTable& copies;

// Below these sizes, memcpy is as fast as the table's copy.
inline constexpr std::size_t kSmallestCopyIn = 192;
inline constexpr std::size_t kSmallestCopyOut = 4 << 10;
inline constexpr std::size_t kSmallestWindowCopy = 2 << 10;
inline constexpr std::size_t kSmallestLargePrivate = 2 << 20;

// Whose cache may hold the lines that are about to be filled.
enum class CacheOwner : bool { this_core, any_core };

}  // namespace tessera::mpi
