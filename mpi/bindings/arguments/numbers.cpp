#include "mpi/bindings/arguments/numbers.hpp"

#include <algorithm>
#include <cstring>

namespace tessera::mpi::bindings {
namespace {

template <class Integer>
void require_none_negative(std::span<const Integer> values, const char* name, ErrorClass error_class) {
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (values[index] < 0) fail(error_class, "argument {}[{}] is {}, which is negative", name, index, values[index]);
  }
}

}  // namespace

void reject(ErrorClass error_class, const char* name, std::int64_t value, const char* complaint) {
  fail(error_class, "argument {} is {}, which {}", name, value, complaint);
}

void reject_null(const char* name) { fail(ErrorClass::arg, "argument {} is a null pointer", name); }

void reject_rank(ErrorClass error_class, const char* name, int value, int size) {
  fail(error_class, "argument {} is {}, but the ranks go from 0 to {}", name, value, size - 1);
}

void reject_result(const char* name, std::int64_t value) {
  fail(ErrorClass::value_too_large, "{} would be {}, which does not fit an int. Use the call that ends in _c", name,
       value);
}

void put_address(void* destination, const void* address) { std::memcpy(destination, &address, sizeof address); }

template <class Integer>
std::vector<std::int64_t> to_integers(const Integer* values, std::int64_t length, const char* name) {
  const auto given = to_span(values, length, name);
  return {given.begin(), given.end()};
}

template <class Integer>
std::vector<std::int64_t> to_counts(const Integer* values, std::int64_t length, const char* name,
                                    ErrorClass error_class) {
  require_none_negative(to_span(values, length, name), name, error_class);
  return to_integers(values, length, name);
}

template std::vector<std::int64_t> to_integers(const int*, std::int64_t, const char*);
template std::vector<std::int64_t> to_integers(const long*, std::int64_t, const char*);
template std::vector<std::int64_t> to_integers(const long long*, std::int64_t, const char*);
template std::vector<std::int64_t> to_counts(const int*, std::int64_t, const char*, ErrorClass);
template std::vector<std::int64_t> to_counts(const long*, std::int64_t, const char*, ErrorClass);
template std::vector<std::int64_t> to_counts(const long long*, std::int64_t, const char*, ErrorClass);

std::vector<bool> to_bools(const int* values, std::int64_t length, const char* name) {
  const auto given = to_span(values, length, name);
  return {given.begin(), given.end()};
}

std::vector<int> to_ranks(const int* values, std::int64_t length, const char* name, int size,
                          int (*convert)(int, const char*, int)) {
  std::vector<int> ranks;
  for (const int value : to_span(values, length, name)) ranks.push_back(convert(value, name, size));
  return ranks;
}

std::vector<std::array<int, 3>> to_ranges(const int (*ranges)[3], int length, const char* name) {
  std::vector<std::array<int, 3>> triples;
  for (const auto& range : to_span(ranges, length, name)) triples.push_back({range[0], range[1], range[2]});
  return triples;
}

std::optional<std::span<const int>> to_weights(const int* weights, std::int64_t length, const char* name) {
  if (weights == MPI_UNWEIGHTED) return std::nullopt;
  if (weights == MPI_WEIGHTS_EMPTY && length > 0) {
    fail(ErrorClass::arg, "argument {} is MPI_WEIGHTS_EMPTY, but there are {} edges", name, length);
  }
  const auto given = to_span(weights, length, name);
  require_none_negative(given, name, ErrorClass::arg);
  return given;
}

void put_weights(int* destination, int capacity, std::span<const int> weights) {
  const int length = std::min(capacity, static_cast<int>(weights.size()));
  if (destination == MPI_UNWEIGHTED || destination == MPI_WEIGHTS_EMPTY || length <= 0) return;
  require_pointer(destination, "weights");
  std::copy_n(weights.begin(), length, destination);
}

}  // namespace tessera::mpi::bindings
