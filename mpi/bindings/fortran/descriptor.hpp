#pragma once

#include <mpi.h>

#include <cstddef>

namespace tessera::mpi::fortran {

// How gfortran, since version 8, passes an argument of assumed rank.
struct Descriptor {
  struct Dimension {
    std::ptrdiff_t stride;  // in spans
    std::ptrdiff_t lower_bound;
    std::ptrdiff_t upper_bound;
  };
  enum Type : signed char { kInteger = 1, kLogical, kReal, kComplex };
  static constexpr int kMaxRank = 15;

  void* address;  // null for an array that is not allocated, whose other fields mean nothing
  std::ptrdiff_t offset;
  std::size_t element_bytes;
  int version;
  unsigned char rank;
  Type type;
  short attribute;
  std::ptrdiff_t span;
  Dimension dimensions[kMaxRank];  // only `rank` of them exist
};

// Whether `type` names the default kind of the array's type, and the array is of a wider one, as it is under
// -fdefault-integer-8 or -fdefault-real-8.
inline bool is_wider_than(const Descriptor& array, MPI_Datatype type) {
  const auto exceeds = [&](Descriptor::Type own, std::size_t bytes) {
    return array.address != nullptr && array.type == own && array.element_bytes > bytes;
  };
  switch (type) {
    case MPI_INTEGER:
    case MPI_2INTEGER:
      return exceeds(Descriptor::kInteger, 4);
    case MPI_LOGICAL:
      return exceeds(Descriptor::kLogical, 4);
    case MPI_REAL:
    case MPI_2REAL:
      return exceeds(Descriptor::kReal, 4);
    case MPI_DOUBLE_PRECISION:
    case MPI_2DOUBLE_PRECISION:
      return exceeds(Descriptor::kReal, 8);
    case MPI_COMPLEX:
      return exceeds(Descriptor::kComplex, 8);
    case MPI_DOUBLE_COMPLEX:
      return exceeds(Descriptor::kComplex, 16);
    default:
      return false;
  }
}

}  // namespace tessera::mpi::fortran
