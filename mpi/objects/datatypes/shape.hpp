#pragma once

#include <cstdint>

#include "mpi/objects/datatypes/layout/pattern.hpp"

namespace tessera::mpi {

class Datatype;

// All that follows from a type map: its measures, and the order in which its bytes are packed.
struct Shape {
  std::int64_t size = 0;
  std::int64_t lb = 0;
  std::int64_t ub = 0;
  std::int64_t true_lb = 0;
  std::int64_t true_ub = 0;
  std::int64_t alignment = 1;
  std::int64_t basic_count = 0;       // entries of the type map, markers aside; a pair has two
  const Datatype* element = nullptr;  // the named type of all the data, if there is just one
  int depth = 0;                      // of the constructors that it took
  bool has_lb_marker = false;
  bool has_ub_marker = false;
  bool is_system_dependent = false;
  Piece data;

  std::int64_t extent() const { return ub - lb; }
};

}  // namespace tessera::mpi
