#include "manager/mpiexec/diagnostics/deadlock/wait_table.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace tessera::manager::deadlock {

bool WaitTable::read(std::int32_t process, const pmi::Message& line) {
  Entry& entry = entries_[process];
  if (!entry.draft.read(line)) return false;
  if (!entry.report.threads.empty()) --waiting_;
  entry.report = std::exchange(entry.draft, {});
  entry.came = std::chrono::steady_clock::now();
  if (!entry.report.threads.empty()) ++waiting_;
  return true;
}

std::vector<RankState> WaitTable::states() const {
  std::vector<RankState> ranks;
  for (const World& world : worlds_) {
    const std::int32_t size = world.size();
    for (std::int32_t rank = 0; world.has_started && rank < size; ++rank) {
      const bool has_ended = world.at(rank).status.has_value();
      RankState& state = ranks.emplace_back(RankState{world.first_process + rank, world.id, rank, size, has_ended, {}});
      const auto entry = entries_.find(state.process);
      if (entry == entries_.end()) continue;
      state.report = entry->second.report;
      const auto age = std::chrono::steady_clock::now() - entry->second.came;
      for (waits::Thread& thread : state.report.threads) {
        thread.seconds += std::chrono::duration_cast<std::chrono::seconds>(age).count();
      }
    }
  }
  return ranks;
}

bool look_deadlocked(const std::vector<RankState>& ranks) {
  std::set<std::int64_t> known_jobs;
  std::set<std::int64_t> living_jobs;
  for (const RankState& rank : ranks) {
    if (!rank.has_ended && (!rank.is_waiting() || !rank.report.reason_for_progress.empty())) return false;
    if (rank.report.serial != 0) known_jobs.insert(rank.report.job);
    if (!rank.has_ended) living_jobs.insert(rank.report.job);
  }

  std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> under_way;  // from one job to another
  for (const RankState& rank : ranks) {
    for (const waits::Traffic& other : rank.report.traffic) {
      if (!known_jobs.contains(other.job)) {
        if (other.is_connected && !rank.has_ended) return false;  // Another mpiexec's job may yet send.
        continue;
      }
      under_way[{rank.report.job, other.job}] += other.sent;
      under_way[{other.job, rank.report.job}] -= other.received;
    }
  }
  const auto may_wake = [&](const auto& flow) { return flow.second != 0 && living_jobs.contains(flow.first.second); };
  return !living_jobs.empty() && std::ranges::none_of(under_way, may_wake);
}

}  // namespace tessera::manager::deadlock
