// The compiled form of a datatype: where its bytes lie, in the order in which they are packed.
#pragma once

#include <cstdint>
#include <vector>

#include "mpi/objects/datatypes/layout/nested_object.hpp"

namespace tessera::mpi {

struct Pattern;

// `size` bytes that start at `displacement`. They are one contiguous run unless there is a pattern.
struct Piece {
  std::int64_t displacement = 0;
  std::int64_t size = 0;
  Ref<const Pattern> pattern;
};

// A loop or a list. Patterns never change once built, and types that are built from one another share them.
// Displacements count from the first byte that is packed, so that equal patterns are equal wherever they lie.
struct Pattern final : NestedObject {
  bool is_loop() const { return count != 0; }

  // A loop: `count` times `body`, `stride` bytes apart.
  std::int64_t count = 0;
  std::int64_t stride = 0;
  Piece body;

  // A list: entry i lies at displacements[i] and holds the packed bytes from starts[i] to starts[i + 1].
  std::vector<std::int64_t> displacements;
  std::vector<std::int64_t> starts;
  std::vector<Ref<const Pattern>> patterns;  // empty if every entry is a run
  std::int64_t run_size = 0;                 // not zero if every entry is a run of this size
};

// `count` copies of a piece, `stride` bytes apart.
Piece repeat(const Piece& piece, std::int64_t count, std::int64_t stride);
// One piece after the other. Runs that touch become one run, and evenly spaced equals become a loop.
Piece concatenate(std::vector<Piece> pieces);

}  // namespace tessera::mpi
