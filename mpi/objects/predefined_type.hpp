#pragma once

#include <cstddef>
#include <cstdint>

namespace tessera::mpi {

// The named datatypes of the standard, MPICH and Open MPI. Synonyms such as MPI_C_COMPLEX have no enumerator.
// A narrow long double is that of Microsoft's compiler, which has 8 bytes. Microsoft MPI has two float complexes.
// clang-format off
enum class PredefinedType : std::uint8_t {
  byte, packed, lb, ub,
  char_, wchar, signed_char, unsigned_char, short_, unsigned_short, int_, unsigned_, long_, unsigned_long,
  long_long, unsigned_long_long, int8, int16, int32, int64, uint8, uint16, uint32, uint64, aint, offset, count,
  float_, double_, long_double, c_bool, c_float_complex, c_double_complex, c_long_double_complex,
  cxx_bool, cxx_float_complex, cxx_double_complex, cxx_long_double_complex,
  character, logical, integer, real, double_precision, complex, double_complex,
  logical1, logical2, logical4, logical8, logical16, integer1, integer2, integer4, integer8, integer16,
  real2, real4, real8, real16, complex4, complex8, complex16, complex32,
  c_float16, bfloat16, c_float16_complex, cxx_float16_complex, two_complex, two_double_complex,
  narrow_long_double, c_narrow_long_double_complex, cxx_narrow_long_double_complex, second_c_float_complex,
  float_int, double_int, long_int, two_int, short_int, long_double_int, narrow_long_double_int,
  two_real, two_double_precision, two_integer,
};
// clang-format on

inline constexpr std::size_t kPredefinedTypes = static_cast<std::size_t>(PredefinedType::two_integer) + 1;

}  // namespace tessera::mpi
