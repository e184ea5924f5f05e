#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mpi/base/buffer.hpp"
#include "mpi/objects/datatypes/layout/pattern.hpp"

namespace tessera::mpi {

// Not pointer arithmetic, since the base may be MPI_BOTTOM.
inline std::byte* displace(const void* base, std::int64_t bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<std::byte*>(reinterpret_cast<std::uintptr_t>(base) + static_cast<std::uintptr_t>(bytes));
}

// Contiguous bytes, so far from a buffer's base.
struct Run {
  std::int64_t displacement = 0;
  std::int64_t size = 0;

  std::int64_t end() const { return displacement + size; }
  bool operator==(const Run&) const = default;
};

inline bool contains(Run outer, Run inner) {
  return inner.displacement >= outer.displacement && inner.displacement <= outer.end() &&
         inner.size <= outer.end() - inner.displacement;
}

// The layout of any number of elements of a datatype.
class TypeLayout final : public Layout {
 public:
  TypeLayout(Piece element, std::int64_t extent, std::size_t number_size = 1)
      : Layout(number_size), element_(std::move(element)), extent_(extent) {}

  void pack(const std::byte* base, std::size_t offset, std::byte* packed, std::size_t bytes) const override;
  void unpack(std::byte* base, std::size_t offset, const std::byte* packed, std::size_t bytes) const override;

  // Appends where those packed bytes lie, in order, joining runs that touch.
  void append_runs(std::size_t offset, std::size_t bytes, std::vector<Run>& runs) const;

  // For another process of the job. The size follows the compiled form, not the amount of data.
  std::vector<std::byte> serialize() const;

 private:
  Piece element_;
  std::int64_t extent_;
};

// No offset or size that another process sends may be larger, so that sums of a few cannot overflow.
inline constexpr std::int64_t kLargestOffset = std::int64_t{1} << 59;

// A layout that another process has serialized.
struct ReceivedLayout {
  // Trusts nothing in it. Throws ErrorClass::intern unless it is a layout that can be walked.
  static ReceivedLayout deserialize(std::span<const std::byte> serialized);

  // From the lowest to the highest byte of the elements that hold so many packed bytes, which must be at least 1.
  // Nothing if they lie too far apart for any memory.
  std::optional<Run> span_of(std::int64_t bytes) const;

  Ref<const TypeLayout> layout;
  Run element_span;
  std::int64_t element_size = 0;
  std::int64_t extent = 0;
};

}  // namespace tessera::mpi
