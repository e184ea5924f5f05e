#pragma once

#include <array>
#include <cstdint>
#include <functional>

#include "mpi/base/buffer.hpp"
#include "mpi/objects/datatype.hpp"

namespace tessera::mpi {

// clang-format off
enum class PredefinedOperation : std::uint8_t {
  max, min, sum, prod, land, band, lor, bor, lxor, bxor, maxloc, minloc, replace, no_op,
};
// clang-format on

// out = left op right, on packed values at any alignment. `out` may be either operand.
using Kernel = void (*)(const std::byte* left, const std::byte* right, std::byte* out, std::size_t bytes);

// A reduction operation. Operands are `count` elements laid out as `type` says, at any alignment.
// The same operands give the same bits on every processor.
class Operation final : public Object {
 public:
  using Function = std::function<void(const void* in, void* inout, std::int64_t count, const Datatype& type)>;

  Operation(Function function, bool is_commutative) : function_(std::move(function)), is_commutative_(is_commutative) {}
  static Operation& predefined(PredefinedOperation which);

  // Open MPI reduces MPI_BYTE as an unsigned integer, and its programs rely on that. Set it before MPI starts.
  static inline constinit bool takes_bytes_as_integers = false;

  // For one of the user's.
  void set_function(Function function) { function_ = std::move(function); }

  bool is_predefined() const { return !function_; }
  const char* name() const;
  bool is_commutative() const { return is_commutative_; }
  // Only for a predefined operation.
  PredefinedOperation which() const { return which_; }

  // Not null if the operation is predefined, computes something, and is defined on the type.
  Kernel kernel_for(const Datatype& type) const {
    return type.element() != nullptr ? kernels_[static_cast<std::size_t>(type.element()->which())] : nullptr;
  }

  // These throw unless it is defined on the type. Only reductions take the user's operations, and only one-sided
  // calls take `replace` and `no_op`. A predefined one takes any type whose data are all of one suitable named type.
  void check_for_reduction(const Datatype& type) const {
    if (is_predefined() && !is_defined_on(type)) check_without_kernel(type);
  }
  void check_for_accumulation(const Datatype& type) const;

  // inout = in op inout
  void reduce(const void* in, void* inout, std::int64_t count, const Datatype& type) const {
    reduce(in, inout, inout, count, type);
  }
  // out = left op right. `out` may be either operand, but must not overlap one otherwise.
  void reduce(const void* left, const void* right, void* out, std::int64_t count, const Datatype& type) const {
    const Kernel kernel = kernel_for(type);
    if (kernel == nullptr || !type.is_contiguous(count)) return reduce_anyhow(left, right, out, count, type);
    const Buffer result = type.buffer(out, count);
    kernel(displace(left, type.true_lb()), displace(right, type.true_lb()), result.base, result.bytes);
  }

  // Folds packed values of the named type `element` into the target's packed bytes from `offset` on.
  // Only for a predefined operation, and for whole elements.
  void accumulate(const std::byte* packed, const Buffer& target, std::size_t offset, std::size_t bytes,
                  const Datatype& element) const;

 private:
  explicit Operation(PredefinedOperation which);

  bool is_defined_on(const Datatype& type) const {
    return type.element() != nullptr && is_defined_[static_cast<std::size_t>(type.element()->which())];
  }
  void check_without_kernel(const Datatype& type) const;
  void check_type(const Datatype& type) const;
  void reduce_anyhow(const void* left, const void* right, void* out, std::int64_t count, const Datatype& type) const;
  void reduce_with_function(const void* left, const void* right, void* out, std::int64_t count,
                            const Datatype& type) const;

  Function function_;
  bool is_commutative_;
  PredefinedOperation which_ = PredefinedOperation::no_op;
  std::array<Kernel, kPredefinedTypes> kernels_{};
  // There are more kernels than this allows: a window's target may serve an origin of another ABI.
  std::array<bool, kPredefinedTypes> is_defined_{};
};

}  // namespace tessera::mpi
