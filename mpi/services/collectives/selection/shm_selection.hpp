// Whether a call goes through the node's shared-memory buffer. Each function gives the buffer, or null for messages.
//
// Only blocking calls are given one, by State, because a flag has no tag: docs/collectives.md has the reasons.
// Every rank must come to the same choice, so it depends only on what the standard makes equal in all.
#pragma once

#include "mpi/objects/datatype.hpp"
#include "mpi/services/collectives/shm/buffer.hpp"

namespace tessera::mpi::coll {

enum class Readers { one, all_others };

// The buffer copies data twice, and a large message only once. Two copies pay only if several ranks read one slot.
inline ShmBuffer* shm_to_move(ShmBuffer* buffer, std::size_t block_bytes, Readers readers) {
  constexpr std::size_t kLargestBlockForOneReader = std::size_t{64} << 10;
  if (buffer == nullptr || block_bytes <= kLargestBlockForOneReader) return buffer;
  return readers == Readers::all_others && buffer->size() > 2 ? buffer : nullptr;
}

// The elements must be able to lie side by side in a slot. Either way the result has the same bits.
inline ShmBuffer* shm_to_reduce(ShmBuffer* buffer, const Datatype& type) {
  if (buffer == nullptr) return nullptr;
  const auto largest = static_cast<std::int64_t>(ShmBuffer::kSlotBytes);
  const bool fits = type.size() > 0 && type.lb() == 0 && type.true_lb() >= 0 && type.true_ub() <= type.extent() &&
                    type.extent() <= largest && type.extent() * buffer->size() <= largest;
  return fits ? buffer : nullptr;
}

}  // namespace tessera::mpi::coll
