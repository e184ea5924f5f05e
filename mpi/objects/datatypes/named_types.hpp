// What the standard and this system say of each named datatype.
#pragma once

#include <cstdint>
#include <optional>

#include "mpi/objects/predefined_type.hpp"

namespace tessera::mpi {

// How the bits of a value are to be read. An `extended` number is a long double, or a double if it has 8 bytes.
// clang-format off
enum class Encoding : std::uint8_t {
  none, raw, character, logical, signed_integer, unsigned_integer, ieee, extended, pair,
};
// clang-format on

struct NamedType {
  const char* name;
  Encoding encoding;
  int part_size;           // of one number
  int external_part_size;  // of the same in external32
  int parts = 1;           // a complex number has two
};

const NamedType& describe(PredefinedType which);

// The members of a type for MPI_MINLOC and MPI_MAXLOC.
struct PairMembers {
  PredefinedType value;
  PredefinedType index;

  bool operator==(const PairMembers&) const = default;
};

inline bool is_pair(PredefinedType which) { return which >= PredefinedType::float_int; }
PairMembers members_of(PredefinedType pair);
std::optional<PredefinedType> pair_of(PairMembers members);

}  // namespace tessera::mpi
