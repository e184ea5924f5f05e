#pragma once

#include <memory>

#include "mpi/base/buffer.hpp"

namespace tessera::mpi::p2p {

// A snapshot of a buffer, for a send whose user may change the original.
class PackedCopy {
 public:
  PackedCopy() = default;
  explicit PackedCopy(const Buffer& original) : packed_(new std::byte[original.bytes]), bytes_(original.bytes) {
    original.pack(0, packed_.get(), bytes_);
  }

  Buffer buffer() const { return Buffer::contiguous(packed_.get(), bytes_); }

 private:
  std::unique_ptr<std::byte[]> packed_;
  std::size_t bytes_ = 0;
};

}  // namespace tessera::mpi::p2p
