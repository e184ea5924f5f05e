// A single copy (CMA) or a zero-copy send spends most of its time pinning pages one by one, unless they are huge.
// So memory of ours that is pinned again and again is moved onto huge pages, once that would have paid for itself.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tessera::mpi {

inline constinit bool wants_huge_pages = false;

// The system may be about to pin these bytes.
void count_pinning(const void* data, std::size_t bytes);

// Asks for one huge page in place of the small ones at that address. The contents stay, whatever the system decides.
// Returns false if it has searched for free memory in vain.
inline constexpr std::uint64_t kHugePageBytes = 2 << 20;
bool request_huge_page(std::uint64_t address);

}  // namespace tessera::mpi
