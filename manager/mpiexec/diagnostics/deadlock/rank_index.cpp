#include "manager/mpiexec/diagnostics/deadlock/rank_index.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "support/text.hpp"

namespace tessera::manager::deadlock {
namespace {

constexpr std::size_t kShortestSequence = 5;
constexpr std::size_t kMostItems = 12;

std::string list_of(const std::vector<int>& numbers) {
  std::vector<std::string> items;
  for (std::size_t start = 0, end = 0; start < numbers.size(); start = end) {
    if (items.size() == kMostItems) return fmt::format("{} and {} more", join(items, ", "), numbers.size() - start);
    const int step = start + 1 < numbers.size() ? numbers[start + 1] - numbers[start] : 0;
    for (end = start + 1; end < numbers.size() && numbers[end] - numbers[end - 1] == step;) ++end;
    if (step == 1) {
      items.push_back(fmt::format("{}-{}", numbers[start], numbers[end - 1]));
    } else if (end - start >= kShortestSequence) {
      items.push_back(fmt::format("{}, {}, ..., {}", numbers[start], numbers[start + 1], numbers[end - 1]));
    } else {
      items.push_back(std::to_string(numbers[start]));
      end = start + 1;
    }
  }
  return join(items, ", ");
}

}  // namespace

RankIndex::RankIndex(const std::vector<RankState>& ranks) : ranks_(ranks) {
  for (std::size_t place = 0; place < ranks.size(); ++place) {
    if (ranks[place].report.serial == 0) continue;
    first_of_job_[ranks[place].report.job] = place - static_cast<std::size_t>(ranks[place].rank);
  }
}

std::optional<std::size_t> RankIndex::find(waits::Process process) const {
  const auto job = first_of_job_.find(process.job);
  if (job == first_of_job_.end() || process.rank < 0 || process.rank >= ranks_[job->second].world_size) return {};
  return job->second + static_cast<std::size_t>(process.rank);
}

Ranks RankIndex::members_of(const waits::Communicator& comm) const {
  Ranks members;
  for (const waits::Communicator::Run& run : comm.members) {
    for (int index = 0; index < run.count && members.size() < size(); ++index) {
      const std::optional<std::size_t> member = find({run.first.job, run.first.rank + index});
      if (!member) break;
      members.push_back(*member);
    }
  }
  std::ranges::sort(members);
  return members;
}

Ranks RankIndex::world_of(std::size_t place) const {
  Ranks members(static_cast<std::size_t>(ranks_[place].world_size));
  std::iota(members.begin(), members.end(), place - static_cast<std::size_t>(ranks_[place].rank));
  return members;
}

std::string RankIndex::name(const Ranks& ranks) const {
  std::map<std::int32_t, std::vector<int>> by_world;
  for (const std::size_t place : ranks) by_world[ranks_[place].world].push_back(ranks_[place].rank);
  std::vector<std::string> parts;
  parts.reserve(by_world.size());
  for (const auto& [world, numbers] : by_world) {
    parts.push_back(fmt::format("{} {}{}", numbers.size() == 1 ? "rank" : "ranks", list_of(numbers),
                                world == 0 ? "" : fmt::format(" of spawned job {}", world)));
  }
  return join(parts, " and ");
}

const waits::Communicator& communicator_of(const waits::Report& report, const std::string& key) {
  static const waits::Communicator kUnknown;
  const auto found = std::ranges::find(report.communicators, key, &waits::Communicator::key);
  return found != report.communicators.end() ? *found : kUnknown;
}

}  // namespace tessera::manager::deadlock
