// Filling memory that another core is about to read.
#pragma once

#include <cstddef>

namespace tessera::mpi {

// Whose cache may hold that memory now.
enum class Holder : bool { this_core, any_core };

// Below this size the holder makes no difference.
inline constexpr std::size_t kSmallestStreamed = 4 << 10;

void hand_over_bytes(std::byte* to, const std::byte* from, std::size_t bytes, Holder holder);

}  // namespace tessera::mpi
