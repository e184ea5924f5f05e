#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "mpi/objects/attributes.hpp"
#include "mpi/objects/datatypes/layout/type_layout.hpp"
#include "mpi/objects/datatypes/shape.hpp"
#include "mpi/objects/predefined_type.hpp"

namespace tessera::mpi {

// clang-format off
enum class Combiner : std::uint8_t {
  named, dup, contiguous, vector, hvector, indexed, hindexed, indexed_block, hindexed_block, struct_, subarray,
  darray, f90_real, f90_complex, f90_integer, resized, value_index,
};
// clang-format on

// The call that made a datatype.
struct Recipe {
  Combiner combiner = Combiner::named;
  std::vector<std::int64_t> numbers;  // all other arguments, in the order of the C function
  std::vector<Ref<const Datatype>> types;
  bool is_large = false;  // whether it was the large-count form
};

// The constructors are in datatypes/constructors.hpp. A type is compiled as it is made, so the library's own types
// need no commit.
class Datatype final : public NestedObject {
 public:
  Datatype(Recipe recipe, Shape shape);

  // Not for use by static initialisers.
  static Datatype& predefined(PredefinedType which) { return *predefined_[static_cast<std::size_t>(which)]; }

  std::int64_t size() const { return shape_.size; }
  std::int64_t lb() const { return shape_.lb; }
  std::int64_t ub() const { return shape_.ub; }
  std::int64_t extent() const { return shape_.extent(); }
  std::int64_t true_lb() const { return shape_.true_lb; }
  std::int64_t true_ub() const { return shape_.true_ub; }
  std::int64_t true_extent() const { return shape_.true_ub - shape_.true_lb; }

  // Whether `count` elements are one run of bytes, from `true_lb` on.
  bool is_contiguous(std::int64_t count) const { return count <= contiguous_count_; }

  Buffer buffer(const void* base, std::int64_t count) const {
    const auto bytes = static_cast<std::size_t>(count) * static_cast<std::size_t>(shape_.size);
    if (is_contiguous(count)) [[likely]]
      return {displace(base, shape_.true_lb), bytes};
    return {displace(base, 0), bytes, layout_.get()};
  }

  // From the lowest to the highest byte that `count` elements touch. Room for them is `size` bytes, with the base
  // at `displace(room, -displacement)`.
  Run span(std::int64_t count) const;

  const TypeLayout& layout() const { return *layout_; }
  const Shape& shape() const { return shape_; }
  const Recipe& recipe() const { return recipe_; }

  // The named type of all its data; null if it has several, or no data. A pair such as MPI_2INT counts as one.
  const Datatype* element() const { return shape_.element; }
  // Whether it holds a long, a wchar_t or a long double, which not all systems store alike.
  bool is_system_dependent() const { return shape_.is_system_dependent; }

  bool is_named() const { return recipe_.combiner == Combiner::named; }
  // Only for a named type.
  PredefinedType which() const { return which_; }
  // Named types, Fortran kinds and value-index pairs, which live for ever.
  bool is_predefined() const { return is_predefined_; }
  void make_predefined();

  bool is_committed() const { return is_committed_; }
  void commit() { is_committed_ = true; }

  std::string name;
  Attributes attributes;

 private:
  static std::array<Datatype*, kPredefinedTypes> make_named_types();
  static const std::array<Datatype*, kPredefinedTypes> predefined_;

  bool is_committed_ = false;
  bool is_predefined_ = false;
  PredefinedType which_ = PredefinedType::byte;
  std::int64_t contiguous_count_;
  Shape shape_;
  Ref<const TypeLayout> layout_;
  Recipe recipe_;
};

}  // namespace tessera::mpi
