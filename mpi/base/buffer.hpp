#pragma once

#include <cstddef>
#include <cstring>

#include "mpi/base/copy/copy.hpp"
#include "mpi/base/object.hpp"

namespace tessera::mpi {

// How data that is not contiguous lies in memory. `offset` and `bytes` count packed bytes from the first element's
// start, over as many elements as it takes, and may fall anywhere, even within a number.
class Layout : public Object {
 public:
  explicit Layout(std::size_t number_size) : number_size(number_size) {}

  virtual void pack(const std::byte* base, std::size_t offset, std::byte* packed, std::size_t bytes) const = 0;
  virtual void unpack(std::byte* base, std::size_t offset, const std::byte* packed, std::size_t bytes) const = 0;

  const std::size_t number_size;  // 1 unless the data is known to be numbers of one type
};

// Copies without a call when there are few bytes, as there are in most messages.
inline void copy_bytes(std::byte* to, const std::byte* from, std::size_t bytes) {
  if (bytes > 16) {
    std::memcpy(to, from, bytes);
  } else if (bytes >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + bytes - 8, from + bytes - 8, 8);
  } else if (bytes >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + bytes - 4, from + bytes - 4, 4);
  } else if (bytes > 0) {
    to[0] = from[0];
    to[bytes / 2] = from[bytes / 2];
    to[bytes - 1] = from[bytes - 1];
  }
}

// For a contiguous put or get.
[[gnu::always_inline]] inline void copy_with_window(std::byte* to, const std::byte* from, std::size_t bytes) {
  bytes < kSmallestWindowCopy ? copy_bytes(to, from, bytes) : copies.with_window(to, from, bytes);
}

// A view of a message's data, as the engine sees it: so many packed bytes. Sends never write through it.
struct Buffer {
  std::byte* base = nullptr;
  std::size_t bytes = 0;
  const Layout* layout = nullptr;  // null if the bytes are contiguous from `base`

  static Buffer contiguous(const void* data, std::size_t bytes) {
    return {static_cast<std::byte*>(const_cast<void*>(data)), bytes};
  }

  bool is_contiguous() const { return layout == nullptr; }

  void pack(std::size_t offset, std::byte* packed, std::size_t count) const {
    if (is_contiguous()) return copy_bytes(packed, base + offset, count);
    layout->pack(base, offset, packed, count);
  }

  void unpack(std::size_t offset, const std::byte* packed, std::size_t count) const {
    if (is_contiguous()) return copy_bytes(base + offset, packed, count);
    layout->unpack(base, offset, packed, count);
  }

  // As pack, into memory that another core is about to read.
  void copy_in(std::size_t offset, std::byte* packed, std::size_t count, CacheOwner owner) const {
    if (count < kSmallestCopyIn) return pack(offset, packed, count);
    copy_in_bulk(offset, packed, count, owner);
  }

  // As unpack, from memory that another core has filled for this one alone.
  void copy_out(std::size_t offset, const std::byte* packed, std::size_t count) const {
    if (count < kSmallestCopyOut || !is_contiguous()) return unpack(offset, packed, count);
    copies.out_of_shared(base + offset, packed, count);
  }

 private:
  void copy_in_bulk(std::size_t offset, std::byte* packed, std::size_t count, CacheOwner owner) const;
};

// Copies as many bytes as both buffers have.
void copy(const Buffer& from, const Buffer& to);

}  // namespace tessera::mpi
