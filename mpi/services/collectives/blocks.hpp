// What collectives send and receive. Both classes keep their layouts alive, but not the memory that they describe.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "mpi/base/buffer.hpp"
#include "mpi/objects/datatypes/layout/type_layout.hpp"
#include "mpi/services/collectives/pooled_vector.hpp"

namespace tessera::mpi {

class Datatype;

// One buffer, or none.
class Data : public Buffer {
 public:
  Data() = default;
  Data(const Buffer& buffer) : Buffer(buffer), held_(buffer.layout), is_present_(true) {}

  bool is_present() const { return is_present_; }

 private:
  Ref<const Layout> held_;
  bool is_present_ = false;
};

// A buffer for each rank or neighbour, or none.
class Blocks {
 public:
  using Numbers = std::span<const std::int64_t>;

  Blocks() = default;
  // All alike, `stride` bytes apart.
  Blocks(const Buffer& first, std::int64_t stride) : first_(first), stride_(stride) {}
  explicit Blocks(PooledVector<Data> list);
  // Displacements count the type's extents in the first, and bytes in the second.
  Blocks(const void* base, Numbers counts, Numbers displacements, const Datatype& type);
  Blocks(const void* base, Numbers counts, Numbers displacements, std::span<Datatype* const> types);

  // Contiguous, and one right after another.
  static Blocks packed(const void* base, std::size_t bytes_each) {
    return {Buffer::contiguous(base, bytes_each), static_cast<std::int64_t>(bytes_each)};
  }
  static Blocks packed(const void* base, std::span<const std::size_t> sizes);

  bool is_present() const { return first_.is_present() || list_; }
  bool is_regular() const { return !list_; }

  Buffer operator[](int index) const {
    if (list_) return list_->blocks[static_cast<std::size_t>(index)];
    return {displace(first_.base, index * stride_), first_.bytes, first_.layout};
  }

  std::size_t total_bytes(int count) const;

 private:
  struct List final : Object, Pooled {
    PooledVector<Data> blocks;
  };

  Data first_;
  std::int64_t stride_ = 0;
  Ref<List> list_;
};

}  // namespace tessera::mpi
