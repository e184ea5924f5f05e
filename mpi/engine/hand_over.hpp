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

}  // namespace tessera::mpi
