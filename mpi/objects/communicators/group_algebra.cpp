#include "mpi/objects/communicators/group_algebra.hpp"

#include <cstdint>

#include "mpi/base/error.hpp"
#include "mpi/engine/match/envelope.hpp"

namespace tessera::mpi {
namespace {

void check_rank(const Group& group, std::int64_t rank) {
  if (rank < 0 || rank >= group.size()) {
    fail(ErrorClass::rank, "there is no rank {} in a group of {}", rank, group.size());
  }
}

std::vector<bool> mark_distinct(const Group& group, std::span<const int> ranks) {
  std::vector<bool> marked(static_cast<std::size_t>(group.size()));
  for (const int rank : ranks) {
    check_rank(group, rank);
    if (marked[rank]) fail(ErrorClass::rank, "rank {} is listed twice", rank);
    marked[rank] = true;
  }
  return marked;
}

template <class Predicate>
std::vector<ProcessName> members_where(const Group& group, const Predicate& is_wanted) {
  std::vector<ProcessName> members;
  for (int rank = 0; rank < group.size(); ++rank) {
    if (is_wanted(rank)) members.push_back(group.member(rank));
  }
  return members;
}

std::vector<ProcessName> members_outside(const Group& group, const Group& other) {
  return members_where(group, [&](int rank) { return other.find(group.member(rank)) == kUndefined; });
}

}  // namespace

Ref<Group> include_ranks(const Group& group, std::span<const int> ranks) {
  mark_distinct(group, ranks);
  std::vector<ProcessName> members;
  members.reserve(ranks.size());
  for (const int rank : ranks) members.push_back(group.member(rank));
  return Group::of(std::move(members), group.session());
}

Ref<Group> exclude_ranks(const Group& group, std::span<const int> ranks) {
  const std::vector<bool> excluded = mark_distinct(group, ranks);
  return Group::of(members_where(group, [&](int rank) { return !excluded[rank]; }), group.session());
}

std::vector<int> ranks_in_ranges(const Group& group, std::span<const RankRange> ranges) {
  std::vector<int> ranks;
  for (const auto& [first, last, stride] : ranges) {
    const std::int64_t length = std::int64_t{last} - first;
    if (stride == 0 || length * stride < 0) {
      fail(ErrorClass::arg, "a stride of {} does not lead from {} to {}", stride, first, last);
    }
    for (std::int64_t step = 0; step <= length / stride; ++step) {
      const std::int64_t rank = first + step * stride;
      if (rank < 0 || rank >= group.size()) {
        fail(ErrorClass::arg, "the range from {} to {} leaves a group of {}", first, last, group.size());
      }
      ranks.push_back(static_cast<int>(rank));
    }
  }
  return ranks;
}

Ref<Group> unite(const Group& first, const Group& second) {
  std::vector<ProcessName> members = first.members();
  const std::vector<ProcessName> added = members_outside(second, first);
  members.insert(members.end(), added.begin(), added.end());
  return Group::of(std::move(members), first.size() > 0 ? first.session() : second.session());
}

Ref<Group> intersect(const Group& first, const Group& second) {
  return Group::of(members_where(first, [&](int rank) { return second.find(first.member(rank)) != kUndefined; }),
                   first.session());
}

Ref<Group> subtract(const Group& first, const Group& second) {
  return Group::of(members_outside(first, second), first.session());
}

std::vector<std::optional<int>> translate_ranks(const Group& from, std::span<const int> ranks, const Group& to) {
  std::vector<std::optional<int>> translated;
  translated.reserve(ranks.size());
  for (const int rank : ranks) {
    const int found = rank == kProcNull ? kProcNull : to.find(from.member(rank));
    translated.push_back(found == kUndefined ? std::nullopt : std::optional(found));
  }
  return translated;
}

Likeness compare(const Group& first, const Group& second) {
  if (first.size() != second.size()) return Likeness::unequal;
  Likeness likeness = Likeness::identical;
  for (int rank = 0; rank < first.size(); ++rank) {
    if (first.member(rank) == second.member(rank)) continue;
    if (second.find(first.member(rank)) == kUndefined) return Likeness::unequal;
    likeness = Likeness::similar;
  }
  return likeness;
}

}  // namespace tessera::mpi
