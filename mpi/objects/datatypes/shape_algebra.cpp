#include "mpi/objects/datatypes/shape_algebra.hpp"

#include <algorithm>

#include "mpi/base/error.hpp"

namespace tessera::mpi {
namespace {

[[noreturn]] void fail_to_measure() { fail(ErrorClass::arg, "the datatype's size or extent does not fit in 64 bits"); }

bool has_no_entries(const Shape& shape) { return shape.size == 0 && !shape.has_lb_marker && !shape.has_ub_marker; }

std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return checked_sum(value, (multiple - value % multiple) % multiple);
}

Shape with_checked_extents(Shape shape) {
  std::int64_t extent = 0;
  if (__builtin_sub_overflow(shape.ub, shape.lb, &extent)) fail_to_measure();
  if (__builtin_sub_overflow(shape.true_ub, shape.true_lb, &extent)) fail_to_measure();
  return shape;
}

}  // namespace

std::int64_t checked_sum(std::int64_t left, std::int64_t right) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(left, right, &sum)) fail_to_measure();
  return sum;
}

std::int64_t checked_product(std::int64_t left, std::int64_t right) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(left, right, &product)) fail_to_measure();
  return product;
}

Shape repeated(const Shape& shape, std::int64_t count, std::int64_t stride) {
  if (count == 0 || has_no_entries(shape)) return {};
  const std::int64_t last = checked_product(count - 1, stride);
  const std::int64_t down = std::min<std::int64_t>(last, 0);
  const std::int64_t up = std::max<std::int64_t>(last, 0);
  Shape result = shape;
  result.size = checked_product(shape.size, count);
  result.basic_count = shape.basic_count * count;
  result.lb = checked_sum(shape.lb, down);
  result.ub = checked_sum(shape.ub, up);
  if (shape.size > 0) {
    result.true_lb = checked_sum(shape.true_lb, down);
    result.true_ub = checked_sum(shape.true_ub, up);
  }
  result.data = repeat(shape.data, count, stride);
  return with_checked_extents(std::move(result));
}

Shape shifted(Shape shape, std::int64_t displacement) {
  if (has_no_entries(shape)) return shape;
  shape.lb = checked_sum(shape.lb, displacement);
  shape.ub = checked_sum(shape.ub, displacement);
  if (shape.size == 0) return shape;
  shape.true_lb = checked_sum(shape.true_lb, displacement);
  shape.true_ub = checked_sum(shape.true_ub, displacement);
  shape.data.displacement += displacement;
  return shape;
}

Shape resized(Shape shape, std::int64_t lb, std::int64_t extent) {
  shape.lb = lb;
  shape.ub = checked_sum(lb, extent);
  shape.has_lb_marker = shape.has_ub_marker = true;
  return shape;
}

Shape padded(Shape shape) {
  if (shape.has_ub_marker) return shape;
  // As in MPICH, an MPI_LB alone gives no upper bound.
  shape.ub = shape.size == 0 ? 0 : checked_sum(shape.lb, round_up(shape.extent(), shape.alignment));
  return shape;
}

Shape pair_shape(const Shape& value, const Shape& index) {
  ShapeSequence members;
  members.append(value, 0);
  members.append(index, round_up(value.size, index.alignment));
  return padded(std::move(members).finish());
}

void ShapeSequence::append(const Shape& shape, std::int64_t displacement) {
  if (has_no_entries(shape)) return;
  Shape next = shifted(shape, displacement);
  pieces_.push_back(std::move(next.data));
  if (std::exchange(is_empty_, false)) {
    whole_ = std::move(next);
    return;
  }

  // An explicit bound overrides any that follows from data.
  if (next.has_lb_marker == whole_.has_lb_marker) {
    whole_.lb = std::min(whole_.lb, next.lb);
  } else if (next.has_lb_marker) {
    whole_.lb = next.lb;
    whole_.has_lb_marker = true;
  }
  if (next.has_ub_marker == whole_.has_ub_marker) {
    whole_.ub = std::max(whole_.ub, next.ub);
  } else if (next.has_ub_marker) {
    whole_.ub = next.ub;
    whole_.has_ub_marker = true;
  }
  if (next.size == 0) return;

  const bool is_first_data = whole_.size == 0;
  whole_.true_lb = is_first_data ? next.true_lb : std::min(whole_.true_lb, next.true_lb);
  whole_.true_ub = is_first_data ? next.true_ub : std::max(whole_.true_ub, next.true_ub);
  whole_.element = is_first_data || whole_.element == next.element ? next.element : nullptr;
  whole_.size = checked_sum(whole_.size, next.size);
  whole_.basic_count += next.basic_count;
  whole_.alignment = std::max(whole_.alignment, next.alignment);
  whole_.is_system_dependent |= next.is_system_dependent;
}

Shape ShapeSequence::finish() && {
  Shape result = with_checked_extents(std::move(whole_));
  result.data = concatenate(std::move(pieces_));
  return result;
}

}  // namespace tessera::mpi
