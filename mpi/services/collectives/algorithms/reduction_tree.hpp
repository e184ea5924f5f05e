#pragma once

#include <bit>

namespace tessera::mpi::coll {

// The one order in which a team's operands are combined, whatever the algorithm, the root and the count. The first
// ranks pair off until a power of two is left, and those are the leaves of a balanced tree.
// With six ranks it is ((0 1) (2 3)) (4 5).
class ReductionTree {
 public:
  // Of a pair, the lower rank holds the leaf, unless the other is `preferred`.
  explicit ReductionTree(int ranks, int preferred = 0)
      : leaves_(static_cast<int>(std::bit_floor(static_cast<unsigned>(ranks)))),
        pairs_(ranks - leaves_),
        preferred_(preferred) {}

  int leaves() const { return leaves_; }
  bool is_paired(int rank) const { return rank < 2 * pairs_; }
  bool holds_leaf(int rank) const { return rank_on(leaf_of(rank)) == rank; }

  int leaf_of(int rank) const { return is_paired(rank) ? rank / 2 : rank - pairs_; }
  // For the number of leaves, this is the number of ranks.
  int first_rank_of(int leaf) const { return leaf < pairs_ ? 2 * leaf : leaf + pairs_; }
  int rank_on(int leaf) const { return leaf_of(preferred_) == leaf ? preferred_ : first_rank_of(leaf); }

 private:
  int leaves_;
  int pairs_;
  int preferred_;
};

}  // namespace tessera::mpi::coll
