#include "mpi/objects/operations/kernels.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>
#include <utility>

#include "mpi/objects/datatypes/named_types.hpp"
#include "mpi/objects/operations/wide_numbers.hpp"

namespace tessera::mpi {
namespace {

using enum PredefinedOperation;

template <class T>
struct Complex {
  T real;
  T imaginary;

  Complex operator*(const Complex& other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
};

// T is a number or a vector of numbers. Vectors go by reference, since their passing depends on the instruction set.
template <PredefinedOperation Op, class T>
[[gnu::always_inline]] inline void combine(const T& left, T& right) {
  if constexpr (Op == max) right = left > right ? left : right;
  if constexpr (Op == min) right = left < right ? left : right;
  if constexpr (Op == sum) right = left + right;
  // A 16-bit number would be promoted to int, and could overflow that.
  if constexpr (Op == prod && std::is_same_v<T, std::uint16_t>) right = static_cast<unsigned>(left) * right;
  if constexpr (Op == prod && !std::is_same_v<T, std::uint16_t>) right = left * right;
  if constexpr (Op == band) right = left & right;
  if constexpr (Op == bor) right = left | right;
  if constexpr (Op == bxor) right = left ^ right;
  if constexpr (Op == land) right = ((left != 0) & (right != 0)) ? T{} + 1 : T{};
  if constexpr (Op == lor) right = ((left != 0) | (right != 0)) ? T{} + 1 : T{};
  if constexpr (Op == lxor) right = ((left != 0) ^ (right != 0)) ? T{} + 1 : T{};
}

// Goes on from `at` in steps of one T, and returns where it had to stop.
template <PredefinedOperation Op, class T>
[[gnu::always_inline]] inline std::size_t sweep(const std::byte* left, const std::byte* right, std::byte* out,
                                                std::size_t at, std::size_t bytes) {
#pragma GCC unroll 4
  for (; at + sizeof(T) <= bytes; at += sizeof(T)) {
    T one;
    T other;
    std::memcpy(&one, left + at, sizeof(T));
    std::memcpy(&other, right + at, sizeof(T));
    combine<Op>(one, other);
    std::memcpy(out + at, &other, sizeof(T));
  }
  return at;
}

template <PredefinedOperation Op, class T>
void scalar_kernel(const std::byte* left, const std::byte* right, std::byte* out, std::size_t bytes) {
  sweep<Op, T>(left, right, out, 0, bytes);
}

template <class T, std::size_t Bytes>
struct Lanes {
  using Vector [[gnu::vector_size(Bytes)]] = T;
};

template <PredefinedOperation Op, class T>
void vector_kernel(const std::byte* left, const std::byte* right, std::byte* out, std::size_t bytes) {
  const std::size_t done = sweep<Op, typename Lanes<T, 16>::Vector>(left, right, out, 0, bytes);
  sweep<Op, T>(left, right, out, done, bytes);
}

#ifdef __x86_64__
template <PredefinedOperation Op, class T>
[[gnu::target("avx2")]] void avx2_kernel(const std::byte* left, const std::byte* right, std::byte* out,
                                         std::size_t bytes) {
  const std::size_t done = sweep<Op, typename Lanes<T, 32>::Vector>(left, right, out, 0, bytes);
  sweep<Op, T>(left, right, out, done, bytes);
}

template <PredefinedOperation Op, class T>
[[gnu::target("avx512f,avx512bw,avx512dq")]] void avx512_kernel(const std::byte* left, const std::byte* right,
                                                                std::byte* out, std::size_t bytes) {
  const std::size_t done = sweep<Op, typename Lanes<T, 64>::Vector>(left, right, out, 0, bytes);
  sweep<Op, T>(left, right, out, done, bytes);
}
#endif

template <PredefinedOperation Op, class T>
Kernel best_kernel() {
  if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) return avx512_kernel<Op, T>;
    if (__builtin_cpu_supports("avx2")) return avx2_kernel<Op, T>;
#endif
    return vector_kernel<Op, T>;
  } else {
    return scalar_kernel<Op, T>;
  }
}

// Pairs are `Stride` bytes apart. Their padding is never touched.
template <PredefinedOperation Op, class Value, class Index, std::size_t IndexAt, std::size_t Stride>
void location_kernel(const std::byte* left, const std::byte* right, std::byte* out, std::size_t bytes) {
  const auto load = [](const std::byte* pair) {
    std::pair<Value, Index> members;
    std::memcpy(&members.first, pair, sizeof(Value));
    std::memcpy(&members.second, pair + IndexAt, sizeof(Index));
    return members;
  };
  for (std::size_t at = 0; at < bytes; at += Stride) {
    const auto [value, index] = load(left + at);
    const auto [other_value, other_index] = load(right + at);
    const bool is_better = Op == maxloc ? value > other_value : value < other_value;
    const std::byte* const winner = (is_better || (value == other_value && index < other_index) ? left : right) + at;
    std::memmove(out + at, winner, sizeof(Value));
    std::memmove(out + at + IndexAt, winner + IndexAt, sizeof(Index));
  }
}

template <class Value, class Index, std::size_t IndexAt, std::size_t Stride>
Kernel for_pair(PredefinedOperation operation) {
  if (operation == maxloc) return location_kernel<maxloc, Value, Index, IndexAt, Stride>;
  return operation == minloc ? location_kernel<minloc, Value, Index, IndexAt, Stride> : nullptr;
}

template <class Value, class Index>
Kernel for_pair(PredefinedOperation operation, bool is_packed) {
  struct Pair {
    Value value;
    Index index;
  };
  return is_packed ? for_pair<Value, Index, sizeof(Value), sizeof(Value) + sizeof(Index)>(operation)
                   : for_pair<Value, Index, offsetof(Pair, index), sizeof(Pair)>(operation);
}

Kernel for_pair(PredefinedOperation operation, PredefinedType pair, bool is_packed) {
  switch (pair) {
    case PredefinedType::float_int:
      return for_pair<float, int>(operation, is_packed);
    case PredefinedType::double_int:
    case PredefinedType::narrow_long_double_int:
      return for_pair<double, int>(operation, is_packed);
    case PredefinedType::long_int:
      return for_pair<long, int>(operation, is_packed);
    case PredefinedType::short_int:
      return for_pair<short, int>(operation, is_packed);
    case PredefinedType::long_double_int:
      return for_pair<long double, int>(operation, is_packed);
    case PredefinedType::two_real:
      return for_pair<float, float>(operation, is_packed);
    case PredefinedType::two_double_precision:
      return for_pair<double, double>(operation, is_packed);
    default:
      return for_pair<int, int>(operation, is_packed);
  }
}

Kernel for_bits(PredefinedOperation operation) {
  if (operation == band) return best_kernel<band, std::uint8_t>();
  if (operation == bor) return best_kernel<bor, std::uint8_t>();
  return operation == bxor ? best_kernel<bxor, std::uint8_t>() : nullptr;
}

template <class T>
Kernel for_ordered(PredefinedOperation operation) {
  if (operation == max) return best_kernel<max, T>();
  return operation == min ? best_kernel<min, T>() : nullptr;
}

// Only comparisons depend on the sign; the rest is done without one, and so wraps around.
template <class Signed, class Unsigned>
Kernel for_integer(PredefinedOperation operation, Encoding encoding) {
  if (operation == land) return best_kernel<land, Unsigned>();
  if (operation == lor) return best_kernel<lor, Unsigned>();
  if (operation == lxor) return best_kernel<lxor, Unsigned>();
  if (encoding == Encoding::logical) return nullptr;
  if (operation == sum) return best_kernel<sum, Unsigned>();
  if (operation == prod) return best_kernel<prod, Unsigned>();
  if (operation != max && operation != min) return for_bits(operation);
  return encoding == Encoding::signed_integer ? for_ordered<Signed>(operation) : for_ordered<Unsigned>(operation);
}

Kernel for_integer(PredefinedOperation operation, const NamedType& type) {
  if (type.part_size == 1) return for_integer<std::int8_t, std::uint8_t>(operation, type.encoding);
  if (type.part_size == 2) return for_integer<std::int16_t, std::uint16_t>(operation, type.encoding);
  if (type.part_size == 4) return for_integer<std::int32_t, std::uint32_t>(operation, type.encoding);
  if (type.part_size == 8) return for_integer<std::int64_t, std::uint64_t>(operation, type.encoding);
  return for_integer<Int128, Uint128>(operation, type.encoding);
}

template <class T>
Kernel for_floating(PredefinedOperation operation, const NamedType& type) {
  if (operation == sum) return best_kernel<sum, T>();
  if (type.parts > 1) return operation == prod && type.parts == 2 ? best_kernel<prod, Complex<T>>() : nullptr;
  // The standard does not ask for these, but MPICH has them.
  if constexpr (std::is_floating_point_v<T>) {
    if (operation == land) return scalar_kernel<land, T>;
    if (operation == lor) return scalar_kernel<lor, T>;
    if (operation == lxor) return scalar_kernel<lxor, T>;
  }
  return operation == prod ? best_kernel<prod, T>() : for_ordered<T>(operation);
}

}  // namespace

Kernel choose_kernel_for_structs(PredefinedOperation operation, PredefinedType pair) {
  return for_pair(operation, pair, false);
}

Kernel choose_kernel(PredefinedOperation operation, PredefinedType type) {
  const NamedType& named = describe(type);
  switch (named.encoding) {
    case Encoding::raw:
    case Encoding::logical:
    case Encoding::signed_integer:
    case Encoding::unsigned_integer:
      return for_integer(operation, named);
    case Encoding::ieee:
      if (type == PredefinedType::bfloat16) return for_floating<BrainFloat>(operation, named);
      if (named.part_size == 2) return for_floating<Half>(operation, named);
      if (named.part_size == 4) return for_floating<float>(operation, named);
      return named.part_size == 8 ? for_floating<double>(operation, named) : for_floating<Quad>(operation, named);
    case Encoding::extended:
      if (named.part_size == 8) return for_floating<double>(operation, named);
      return for_floating<long double>(operation, named);
    case Encoding::pair:
      return for_pair(operation, type, true);
    default:
      return nullptr;
  }
}

}  // namespace tessera::mpi
