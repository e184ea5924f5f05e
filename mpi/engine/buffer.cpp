#include "mpi/engine/buffer.hpp"

#include <algorithm>
#include <array>

#include "mpi/engine/processor.hpp"
#include "mpi/engine/vector_copy.hpp"

namespace tessera::mpi {
namespace {

using Staging = std::array<std::byte, 8192>;

}  // namespace

void Buffer::hand_over_bulk(std::size_t offset, std::byte* packed, std::size_t count, Holder holder) const {
  if (is_contiguous()) return hand_over_bytes(packed, base + offset, count, holder);
  alignas(64) Staging staged;
  for (std::size_t done = 0; done < count; done += staged.size()) {
    const std::size_t piece = std::min(staged.size(), count - done);
    layout->pack(base, offset + done, staged.data(), piece);
    hand_over_bytes(packed + done, staged.data(), piece, holder);
  }
}

void copy(const Buffer& from, const Buffer& to) {
  const std::size_t bytes = std::min(from.bytes, to.bytes);
#ifdef __x86_64__
  constexpr std::size_t kPastOwnCaches = 2 << 20;
  if (bytes >= kPastOwnCaches && from.is_contiguous() && to.is_contiguous() && is_skylake_server()) {
    return copy_in_vectors<Claim::target>(to.base, from.base, bytes);
  }
#endif
  if (from.is_contiguous()) return to.unpack(0, from.base, bytes);
  if (to.is_contiguous()) return from.pack(0, to.base, bytes);

  Staging packed;
  for (std::size_t offset = 0; offset < bytes; offset += packed.size()) {
    const std::size_t count = std::min(packed.size(), bytes - offset);
    from.pack(offset, packed.data(), count);
    to.unpack(offset, packed.data(), count);
  }
}

}  // namespace tessera::mpi
