#include "mpi/objects/operation.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/objects/datatypes/named_types.hpp"
#include "mpi/objects/operations/kernels.hpp"

namespace tessera::mpi {
namespace {

using enum PredefinedOperation;

constexpr std::array kNames{"MPI_MAX", "MPI_MIN",  "MPI_SUM",  "MPI_PROD",   "MPI_LAND",   "MPI_BAND",    "MPI_LOR",
                            "MPI_BOR", "MPI_LXOR", "MPI_BXOR", "MPI_MAXLOC", "MPI_MINLOC", "MPI_REPLACE", "MPI_NO_OP"};

const char* name_of(PredefinedOperation which) { return kNames[static_cast<std::size_t>(which)]; }

// Scattered operands are packed so many bytes at a time, which stay in the first cache.
using Chunk = std::array<std::byte, 4096>;

std::size_t chunk_step(const Datatype& element) {
  return sizeof(Chunk) - sizeof(Chunk) % static_cast<std::size_t>(element.size());
}

[[gnu::noinline]] void reduce_scattered(Kernel kernel, const Buffer& left, const Buffer& right, const Buffer& out,
                                        std::size_t step) {
  Chunk one;
  Chunk other;
  for (std::size_t done = 0; done < out.bytes; done += step) {
    const std::size_t bytes = std::min(step, out.bytes - done);
    left.pack(done, one.data(), bytes);
    right.pack(done, other.data(), bytes);
    kernel(one.data(), other.data(), other.data(), bytes);
    out.unpack(done, other.data(), bytes);
  }
}

}  // namespace

Operation::Operation(PredefinedOperation which) : is_commutative_(which != replace && which != no_op), which_(which) {
  retain();
  for (std::size_t type = 0; type < kernels_.size(); ++type) {
    kernels_[type] = choose_kernel(which, static_cast<PredefinedType>(type));
    is_defined_[type] = kernels_[type] != nullptr;
  }
  const bool is_bitwise = which == band || which == bor || which == bxor;
  if (!is_bitwise && !takes_bytes_as_integers) is_defined_[static_cast<std::size_t>(PredefinedType::byte)] = false;
}

Operation& Operation::predefined(PredefinedOperation which) {
  static const auto all = [] {
    std::array<Operation*, kNames.size()> made{};
    for (std::size_t index = 0; index < made.size(); ++index) {
      made[index] = new Operation(static_cast<PredefinedOperation>(index));
    }
    return made;
  }();
  return *all[static_cast<std::size_t>(which)];
}

const char* Operation::name() const { return is_predefined() ? name_of(which_) : "an operation of its own"; }

void Operation::check_without_kernel(const Datatype& type) const {
  if (which_ == replace || which_ == no_op) fail(ErrorClass::op, "{} is only for one-sided calls", name_of(which_));
  check_type(type);
}

void Operation::check_for_accumulation(const Datatype& type) const {
  if (!is_predefined()) fail(ErrorClass::op, "one-sided calls take only predefined operations");
  check_type(type);
}

void Operation::check_type(const Datatype& type) const {
  if (type.size() == 0) return;
  const Datatype* const element = type.element();
  if (element == nullptr) fail(ErrorClass::op, "{} is not defined on a datatype that mixes types", name_of(which_));
  if (which_ != replace && which_ != no_op && !is_defined_on(type)) {
    fail(ErrorClass::op, "{} is not defined on {}", name_of(which_), describe(element->which()).name);
  }
}

void Operation::reduce_anyhow(const void* left, const void* right, void* out, std::int64_t count,
                              const Datatype& type) const {
  if (count == 0 || type.size() == 0) return;
  if (!is_predefined()) return reduce_with_function(left, right, out, count, type);
  const Buffer result = type.buffer(out, count);
  const Kernel kernel = kernel_for(type);
  if (kernel == nullptr) {
    const void* const kept = which_ == replace ? left : right;
    if (kept != out) copy(type.buffer(kept, count), result);
  } else if (type.is_named()) {
    choose_kernel_for_structs(which_, type.which())(displace(left, 0), displace(right, 0), displace(out, 0),
                                                    static_cast<std::size_t>(count * type.extent()));
  } else {
    reduce_scattered(kernel, type.buffer(left, count), type.buffer(right, count), result, chunk_step(*type.element()));
  }
}

// The user's function can only overwrite its right operand.
void Operation::reduce_with_function(const void* left, const void* right, void* out, std::int64_t count,
                                     const Datatype& type) const {
  if (out == right) return function_(left, out, count, type);
  if (out != left) {
    copy(type.buffer(right, count), type.buffer(out, count));
    return function_(left, out, count, type);
  }
  // The function may assign whole structs, so the copy has room for their padding, and keeps their alignment.
  constexpr std::int64_t kAlignment = alignof(std::max_align_t);
  const Run data = type.span(count);
  const std::int64_t slack = std::min<std::int64_t>(std::abs(type.extent()), 4096);
  const std::int64_t lowest = (data.displacement - slack) & -kAlignment;
  std::vector<std::byte> room(static_cast<std::size_t>(data.end() + slack - lowest));
  std::byte* const spare = displace(room.data(), -lowest);
  copy(type.buffer(right, count), type.buffer(spare, count));
  function_(left, spare, count, type);
  copy(type.buffer(spare, count), type.buffer(out, count));
}

void Operation::accumulate(const std::byte* packed, const Buffer& target, std::size_t offset, std::size_t bytes,
                           const Datatype& element) const {
  if (which_ == no_op || bytes == 0) return;
  if (which_ == replace) return target.unpack(offset, packed, bytes);
  const Kernel kernel = kernel_for(element);
  if (target.is_contiguous()) return kernel(packed, target.base + offset, target.base + offset, bytes);
  Chunk values;
  const std::size_t step = chunk_step(element);
  for (std::size_t done = 0; done < bytes; done += step) {
    const std::size_t count = std::min(step, bytes - done);
    target.pack(offset + done, values.data(), count);
    kernel(packed + done, values.data(), values.data(), count);
    target.unpack(offset + done, values.data(), count);
  }
}

}  // namespace tessera::mpi
