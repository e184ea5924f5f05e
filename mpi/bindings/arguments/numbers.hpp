// Checks and conversions of numbers, ranks and pointers, for the kinds in api/kinds.api.
#pragma once

#include <mpi.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "mpi/base/error.hpp"
#include "mpi/engine/match/envelope.hpp"

namespace tessera::mpi::bindings {

// Throws "argument NAME is VALUE, which COMPLAINT".
[[noreturn, gnu::cold]] void reject(ErrorClass error_class, const char* name, std::int64_t value,
                                    const char* complaint);
[[noreturn, gnu::cold]] void reject_null(const char* name);
[[noreturn, gnu::cold]] void reject_rank(ErrorClass error_class, const char* name, int value, int size);
[[noreturn, gnu::cold]] void reject_result(const char* name, std::int64_t value);

[[gnu::always_inline]] inline void require_pointer(const void* pointer, const char* name) {
  if (pointer == nullptr) reject_null(name);
}

template <class T>
T& pointee(T* pointer, const char* name) {
  require_pointer(pointer, name);
  return *pointer;
}

template <class T>
T peek(const T* pointer) {
  return pointer != nullptr ? *pointer : T{};
}

template <class T>
void put_if_possible(T* pointer, T value) {
  if (pointer != nullptr) *pointer = value;
}

// What a parameter under a condition gives.
template <class T>
auto maybe(T&& value) {
  if constexpr (std::is_lvalue_reference_v<T> && std::is_class_v<std::remove_reference_t<T>>) {
    return &value;
  } else {
    return std::optional<std::remove_cvref_t<T>>(std::forward<T>(value));
  }
}

template <class T>
T not_negative(T value, const char* name, ErrorClass error_class) {
  if (value < 0) reject(error_class, name, value, "is negative");
  return value;
}

template <class Narrow, class Wide>
Narrow narrowed(Wide value, const char* name) {
  if (!std::in_range<Narrow>(value)) reject_result(name, static_cast<std::int64_t>(value));
  return static_cast<Narrow>(value);
}

inline std::optional<int> unless_undefined(int value) {
  return value == MPI_UNDEFINED ? std::nullopt : std::optional(value);
}

template <class Narrow, class Wide>
Narrow or_undefined(Wide value) {
  return std::in_range<Narrow>(value) ? static_cast<Narrow>(value) : MPI_UNDEFINED;
}

template <class Narrow, class Wide>
Narrow or_undefined(std::optional<Wide> value) {
  return value ? or_undefined<Narrow>(*value) : MPI_UNDEFINED;
}

inline bool is_rank(int value, int size) { return static_cast<unsigned>(value) < static_cast<unsigned>(size); }

inline int to_rank(int value, const char* name, int size) {
  if (!is_rank(value, size)) reject_rank(ErrorClass::rank, name, value, size);
  return value;
}

inline int to_rank_or_null(int value, const char* name, int size) {
  return value == MPI_PROC_NULL ? kProcNull : to_rank(value, name, size);
}

inline int to_source(int value, const char* name, int size) {
  return value == MPI_ANY_SOURCE ? kAnySource : to_rank_or_null(value, name, size);
}

inline int to_root(int value, const char* name, int size, bool is_inter) {
  if (is_rank(value, size)) return value;
  if (is_inter && value == MPI_ROOT) return kRoot;
  if (is_inter && value == MPI_PROC_NULL) return kProcNull;
  reject_rank(ErrorClass::root, name, value, size);
}

inline int from_rank(int rank) {
  if (rank == kProcNull) return MPI_PROC_NULL;
  return rank == kAnySource ? MPI_ANY_SOURCE : rank;
}

inline int from_rank(std::optional<int> rank) { return rank ? from_rank(*rank) : MPI_UNDEFINED; }

inline int to_tag_or_any(int value, const char* name) {
  return value == MPI_ANY_TAG ? kAnyTag : not_negative(value, name, ErrorClass::tag);
}

inline bool is_in_place(const void* buffer) { return buffer == MPI_IN_PLACE; }

void put_address(void* destination, const void* address);

template <class T>
std::span<const T> to_span(const T* values, std::int64_t length, const char* name) {
  if (length <= 0) return {};
  require_pointer(values, name);
  return {values, static_cast<std::size_t>(length)};
}

template <class T>
std::vector<T> decode_each(const int* values, std::int64_t length, const char* name, T (*decode)(int, const char*)) {
  std::vector<T> decoded;
  for (const int value : to_span(values, length, name)) decoded.push_back(decode(value, name));
  return decoded;
}

// These two are there for int, long and long long.
template <class Integer>
std::vector<std::int64_t> to_integers(const Integer* values, std::int64_t length, const char* name);
template <class Integer>
std::vector<std::int64_t> to_counts(const Integer* values, std::int64_t length, const char* name,
                                    ErrorClass error_class);

std::vector<bool> to_bools(const int* values, std::int64_t length, const char* name);
std::vector<int> to_ranks(const int* values, std::int64_t length, const char* name, int size,
                          int (*convert)(int, const char*, int));
std::vector<std::array<int, 3>> to_ranges(const int (*ranges)[3], int length, const char* name);
std::optional<std::span<const int>> to_weights(const int* weights, std::int64_t length, const char* name);
void put_weights(int* destination, int capacity, std::span<const int> weights);

}  // namespace tessera::mpi::bindings
