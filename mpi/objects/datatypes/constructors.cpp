#include "mpi/objects/datatypes/constructors.hpp"

#include <initializer_list>

#include "mpi/base/error.hpp"
#include "mpi/objects/datatypes/recipe_shape.hpp"
#include "mpi/objects/datatypes/shape_algebra.hpp"

namespace tessera::mpi::datatypes {
namespace {

std::vector<std::int64_t> joined(std::initializer_list<std::int64_t> head, std::initializer_list<Numbers> lists) {
  std::vector<std::int64_t> numbers(head);
  for (const Numbers list : lists) numbers.insert(numbers.end(), list.begin(), list.end());
  return numbers;
}

Ref<Datatype> make(Recipe recipe) {
  Shape shape = shape_of(recipe, [](const Datatype& part) { return part.shape(); });
  return make_ref<Datatype>(std::move(recipe), std::move(shape));
}

Ref<Datatype> make(Combiner combiner, std::vector<std::int64_t> numbers, const Datatype& old, Form form) {
  return make({combiner, std::move(numbers), {Ref<const Datatype>(old)}, form == Form::large});
}

void check_dimensions(Numbers sizes) {
  if (sizes.empty()) fail(ErrorClass::dims, "argument ndims is 0, but an array has at least one dimension");
}

void check_distribution(std::size_t axis, std::int64_t size, Distribution distribution, std::optional<int> block,
                        int processes) {
  if (size < 0) fail(ErrorClass::arg, "array_of_gsizes[{}] is {}, which is negative", axis, size);
  if (processes < 1) fail(ErrorClass::arg, "array_of_psizes[{}] is {}, which is not positive", axis, processes);
  if (distribution == Distribution::none) {
    if (processes == 1) return;
    fail(ErrorClass::arg, "array_of_psizes[{}] is {}, but must be 1 with MPI_DISTRIBUTE_NONE", axis, processes);
  }
  if (!block) return;
  if (*block < 1) fail(ErrorClass::arg, "array_of_dargs[{}] is {}, which is not positive", axis, *block);
  if (distribution == Distribution::block && std::int64_t{*block} * processes < size) {
    fail(ErrorClass::arg, "array_of_dargs[{}] is {}: {} such blocks do not cover a dimension of {}", axis, *block,
         processes, size);
  }
}

}  // namespace

Ref<Datatype> contiguous(std::int64_t count, const Datatype& old, Form form) {
  return make(Combiner::contiguous, {count}, old, form);
}

Ref<Datatype> vector(std::int64_t count, std::int64_t length, std::int64_t stride, const Datatype& old, Form form) {
  return make(Combiner::vector, {count, length, stride}, old, form);
}

Ref<Datatype> hvector(std::int64_t count, std::int64_t length, std::int64_t stride, const Datatype& old, Form form) {
  return make(Combiner::hvector, {count, length, stride}, old, form);
}

Ref<Datatype> indexed(Numbers lengths, Numbers displacements, const Datatype& old, Form form) {
  return make(Combiner::indexed, joined({std::ssize(lengths)}, {lengths, displacements}), old, form);
}

Ref<Datatype> hindexed(Numbers lengths, Numbers displacements, const Datatype& old, Form form) {
  return make(Combiner::hindexed, joined({std::ssize(lengths)}, {lengths, displacements}), old, form);
}

Ref<Datatype> indexed_block(std::int64_t length, Numbers displacements, const Datatype& old, Form form) {
  return make(Combiner::indexed_block, joined({std::ssize(displacements), length}, {displacements}), old, form);
}

Ref<Datatype> hindexed_block(std::int64_t length, Numbers displacements, const Datatype& old, Form form) {
  return make(Combiner::hindexed_block, joined({std::ssize(displacements), length}, {displacements}), old, form);
}

Ref<Datatype> structure(Numbers lengths, Numbers displacements, std::span<Datatype* const> types, Form form) {
  return make({Combiner::struct_, joined({std::ssize(lengths)}, {lengths, displacements}),
               std::vector<Ref<const Datatype>>(types.begin(), types.end()), form == Form::large});
}

Ref<Datatype> resize(const Datatype& old, std::int64_t lb, std::int64_t extent, Form form) {
  return make(Combiner::resized, {lb, extent}, old, form);
}

Ref<Datatype> subarray(Numbers sizes, Numbers subsizes, Numbers starts, ArrayOrder order, const Datatype& old,
                       Form form) {
  check_dimensions(sizes);
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] < 0) fail(ErrorClass::arg, "array_of_sizes[{}] is {}, which is negative", axis, sizes[axis]);
    if (subsizes[axis] < 0 || subsizes[axis] > sizes[axis]) {
      fail(ErrorClass::arg, "array_of_subsizes[{}] is {}, which is not between 0 and the size, {}", axis,
           subsizes[axis], sizes[axis]);
    }
    if (starts[axis] < 0 || starts[axis] > sizes[axis] - subsizes[axis]) {
      fail(ErrorClass::arg, "array_of_starts[{}] is {}, which puts {} elements outside a dimension of {}", axis,
           starts[axis], subsizes[axis], sizes[axis]);
    }
  }
  std::vector<std::int64_t> numbers = joined({std::ssize(sizes)}, {sizes, subsizes, starts});
  numbers.push_back(static_cast<std::int64_t>(order));
  return make(Combiner::subarray, std::move(numbers), old, form);
}

Ref<Datatype> darray(int size, int rank, Numbers sizes, std::span<const Distribution> distributions,
                     std::span<const std::optional<int>> blocks, std::span<const int> grid, ArrayOrder order,
                     const Datatype& old, Form form) {
  check_dimensions(sizes);
  std::int64_t processes = 1;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    check_distribution(axis, sizes[axis], distributions[axis], blocks[axis], grid[axis]);
    processes = checked_product(processes, grid[axis]);
  }
  if (processes != size) {
    fail(ErrorClass::arg, "argument size is {}, but array_of_psizes makes a grid of {}", size, processes);
  }
  std::vector<std::int64_t> numbers = joined({size, rank, std::ssize(sizes)}, {sizes});
  for (const Distribution distribution : distributions) numbers.push_back(static_cast<std::int64_t>(distribution));
  for (const std::optional<int>& block : blocks) numbers.push_back(block.value_or(kDefaultBlock));
  numbers.insert(numbers.end(), grid.begin(), grid.end());
  numbers.push_back(static_cast<std::int64_t>(order));
  return make(Combiner::darray, std::move(numbers), old, form);
}

Ref<Datatype> duplicate(const Datatype& old) {
  Ref<Datatype> copy = make(Combiner::dup, {}, old, Form::plain);
  if (old.is_committed()) copy->commit();
  old.attributes.copy_to(copy->attributes);
  return copy;
}

Ref<const Datatype> equivalent(const Datatype& type) {
  if (type.is_predefined()) return type;
  Ref<Datatype> copy = make_ref<Datatype>(type.recipe(), type.shape());
  if (type.is_committed()) copy->commit();
  copy->name = type.name;
  return copy;
}

}  // namespace tessera::mpi::datatypes
