#include "mpi/objects/group.hpp"

#include <algorithm>
#include <numeric>

#include "mpi/engine/job/runtime.hpp"

namespace tessera::mpi {
namespace {

std::uint64_t distance(ProcessName from, ProcessName to) {
  return static_cast<std::uint64_t>(to) - static_cast<std::uint64_t>(from);
}

}  // namespace

Group::Group(ProcessName first, int size, std::vector<ProcessName> listed, Session* session)
    : first_(first), size_(size), listed_(std::move(listed)), session_(session) {
  if (size_ == 0) return;
  if (listed_.empty()) {
    rank_ = find(job().self());
  } else if (const auto self = std::find(listed_.begin(), listed_.end(), job().self()); self != listed_.end()) {
    rank_ = static_cast<int>(self - listed_.begin());
  }
}

Group& Group::empty() {
  static Group* const group = run(ProcessName{}, 0, nullptr).leak();
  return *group;
}

Ref<Group> Group::of(std::vector<ProcessName> members, Session* session) {
  if (members.empty()) return empty();
  const ProcessName first = members.front();
  const int size = static_cast<int>(members.size());
  const auto is_gap = [](ProcessName one, ProcessName next) { return distance(one, next) != 1; };
  if (std::adjacent_find(members.begin(), members.end(), is_gap) == members.end()) return run(first, size, session);
  return new Group(first, size, std::move(members), session);
}

Ref<Group> Group::run(ProcessName first, int size, Session* session) { return new Group(first, size, {}, session); }

int Group::find(ProcessName process) const {
  if (listed_.empty()) {
    const std::uint64_t offset = distance(first_, process);
    return offset < static_cast<std::uint64_t>(size_) ? static_cast<int>(offset) : kUndefined;
  }
  if (ranks_by_name_.empty()) {
    ranks_by_name_.resize(listed_.size());
    std::iota(ranks_by_name_.begin(), ranks_by_name_.end(), 0);
    std::sort(ranks_by_name_.begin(), ranks_by_name_.end(), [&](int a, int b) { return member(a) < member(b); });
  }
  const auto found = std::lower_bound(ranks_by_name_.begin(), ranks_by_name_.end(), process,
                                      [&](int rank, ProcessName name) { return member(rank) < name; });
  return found != ranks_by_name_.end() && member(*found) == process ? *found : kUndefined;
}

std::vector<ProcessName> Group::members() const {
  std::vector<ProcessName> names(static_cast<std::size_t>(size_));
  for (int rank = 0; rank < size_; ++rank) names[rank] = member(rank);
  return names;
}

bool Group::is_within_own_job() const {
  const auto is_own = [](ProcessName name) { return job_id_of(name) == job().id; };
  return listed_.empty() ? size_ == 0 || is_own(first_) : std::all_of(listed_.begin(), listed_.end(), is_own);
}

}  // namespace tessera::mpi
