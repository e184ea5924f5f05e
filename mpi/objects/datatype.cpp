#include "mpi/objects/datatype.hpp"

#include <algorithm>
#include <limits>

#include "mpi/base/error.hpp"

namespace tessera::mpi {
namespace {

// Types are walked by recursion, which has to fit the smallest usual stack, 1 MiB.
constexpr int kMostDepth = 2048;

std::int64_t most_contiguous_elements(const Shape& shape) {
  if (shape.data.pattern) return 0;
  return shape.size == 0 || shape.size == shape.extent() ? std::numeric_limits<std::int64_t>::max() : 1;
}

std::size_t number_size(const Shape& shape) {
  const bool is_of_numbers = shape.element != nullptr && shape.element->shape().basic_count == 1;
  return is_of_numbers ? static_cast<std::size_t>(shape.element->size()) : 1;
}

}  // namespace

Datatype::Datatype(Recipe recipe, Shape shape)
    : attributes(*this, ObjectKind::datatype),
      contiguous_count_(most_contiguous_elements(shape)),
      shape_(std::move(shape)),
      layout_(make_ref<TypeLayout>(shape_.data, shape_.extent(), number_size(shape_))),
      recipe_(std::move(recipe)) {
  shape_.depth = 0;
  for (const Ref<const Datatype>& part : recipe_.types) shape_.depth = std::max(shape_.depth, part->shape_.depth + 1);
  if (shape_.depth > kMostDepth) fail(ErrorClass::type, "datatypes cannot be nested more than {} deep", kMostDepth);
}

Run Datatype::span(std::int64_t count) const {
  if (count == 0 || size() == 0) return {};
  const std::int64_t last = (count - 1) * extent();
  return {true_lb() + std::min<std::int64_t>(last, 0), true_extent() + std::max(last, -last)};
}

void Datatype::make_predefined() {
  retain();
  is_predefined_ = true;
  is_committed_ = true;
}

}  // namespace tessera::mpi
