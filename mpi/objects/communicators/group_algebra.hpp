// Making groups from groups, and comparing them.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "mpi/objects/group.hpp"

namespace tessera::mpi {

enum class Likeness { identical, congruent, similar, unequal };

// First, last and stride.
using RankRange = std::array<int, 3>;

Ref<Group> include_ranks(const Group& group, std::span<const int> ranks);
Ref<Group> exclude_ranks(const Group& group, std::span<const int> ranks);
std::vector<int> ranks_in_ranges(const Group& group, std::span<const RankRange> ranges);

Ref<Group> unite(const Group& first, const Group& second);
Ref<Group> intersect(const Group& first, const Group& second);
Ref<Group> subtract(const Group& first, const Group& second);

// kProcNull stays as it is.
std::vector<std::optional<int>> translate_ranks(const Group& from, std::span<const int> ranks, const Group& to);
Likeness compare(const Group& first, const Group& second);

}  // namespace tessera::mpi
