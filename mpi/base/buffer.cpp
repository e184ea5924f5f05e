#include "mpi/base/buffer.hpp"

#include <algorithm>
#include <array>

namespace tessera::mpi {
namespace {

using Staging = std::array<std::byte, 8192>;

}  // namespace

void Buffer::copy_in_bulk(std::size_t offset, std::byte* packed, std::size_t count, CacheOwner owner) const {
  const CopyTable::Copy fill = owner == CacheOwner::this_core ? copies.into_local_lines : copies.into_remote_lines;
  if (is_contiguous()) return fill(packed, base + offset, count);
  alignas(64) Staging staged;
  for (std::size_t done = 0; done < count; done += staged.size()) {
    const std::size_t piece = std::min(staged.size(), count - done);
    layout->pack(base, offset + done, staged.data(), piece);
    fill(packed + done, staged.data(), piece);
  }
}

void copy(const Buffer& from, const Buffer& to) {
  const std::size_t bytes = std::min(from.bytes, to.bytes);
  if (bytes >= kSmallestLargePrivate && from.is_contiguous() && to.is_contiguous()) {
    return copies.large_private(to.base, from.base, bytes);
  }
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
