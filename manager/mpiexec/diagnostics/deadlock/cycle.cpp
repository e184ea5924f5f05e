#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "manager/mpiexec/diagnostics/deadlock/explanation.hpp"
#include "support/text.hpp"

namespace tessera::manager::deadlock {
namespace {

using Kind = waits::Operation::Kind;

constexpr std::size_t kShortestFoldedRun = 6;

// One rank that this one is waiting for, directly.
std::optional<std::size_t> awaited_by(const RankIndex& rank_index, std::size_t place) {
  const waits::Report& report = rank_index[place].report;
  const auto is_other_waiter = [&](std::size_t other) { return other != place && rank_index[other].is_waiting(); };
  for (const waits::Thread& thread : report.threads) {
    Ranks candidates;
    if (thread.is_in_fence) {
      candidates = rank_index.world_of(place);
      std::erase_if(candidates, [&](std::size_t other) {
        return std::ranges::any_of(rank_index[other].report.threads, &waits::Thread::is_in_fence);
      });
    }
    for (const waits::Operation& transfer : thread.transfers) {
      if (const auto peer = rank_index.find(transfer.peer); peer && rank_index[*peer].is_waiting()) return peer;
      if (transfer.peer_rank == waits::kAny)
        candidates = rank_index.members_of(communicator_of(report, transfer.communicator));
    }
    if (const auto found = std::ranges::find_if(candidates, is_other_waiter); found != candidates.end()) return *found;
  }
  return std::nullopt;
}

// Not in rising order, but from its lowest rank.
std::vector<std::size_t> find_cycle(const RankIndex& rank_index) {
  std::vector<bool> is_seen(rank_index.size());
  for (std::size_t start = 0; start < rank_index.size(); ++start) {
    std::vector<std::size_t> path;
    std::optional<std::size_t> next = start;
    for (; next && !is_seen[*next]; next = awaited_by(rank_index, *next)) {
      is_seen[*next] = true;
      path.push_back(*next);
    }
    path.erase(path.begin(), std::find(path.begin(), path.end(), next));
    std::rotate(path.begin(), std::ranges::min_element(path), path.end());
    if (!path.empty()) return path;
  }
  return {};
}

// "rank 0 -> 1 -> ... -> 127 -> 0"
std::string chain_of(const RankIndex& rank_index, std::vector<std::size_t> cycle) {
  cycle.push_back(cycle.front());
  const bool is_one_world = std::ranges::all_of(cycle, [&](std::size_t place) { return rank_index[place].world == 0; });
  std::vector<std::string> items;
  const auto add = [&](std::size_t index) {
    items.push_back(is_one_world && index > 0 ? std::to_string(rank_index[cycle[index]].rank)
                                              : rank_index.name(cycle[index]));
  };
  for (std::size_t start = 0; start < cycle.size();) {
    std::size_t end = start + 1;
    while (end < cycle.size() && cycle[end] - cycle[end - 1] == cycle[start + 1] - cycle[start]) ++end;
    add(start++);
    if (end - start + 1 < kShortestFoldedRun) continue;
    add(start);
    items.emplace_back("...");
    start = end - 1;
  }
  return join(items, " -> ");
}

Lines advice_on(const RankIndex& rank_index, const std::vector<std::size_t>& cycle) {
  std::set<std::string> collectives;
  std::size_t in_collectives = 0;
  std::size_t senders = 0;
  for (const std::size_t place : cycle) {
    const waits::Thread& thread = rank_index[place].report.threads.front();
    if (is_collective(thread)) {
      ++in_collectives;
      collectives.insert(thread.call + thread.transfers.front().communicator);
    } else if (!thread.transfers.empty() && thread.transfers.front().kind == Kind::send) {
      ++senders;
    }
  }
  if (senders == cycle.size()) {
    return {
        "All of them send before they receive, but a send may wait for its receive. Use MPI_Sendrecv, or post "
        "MPI_Irecv first."};
  }
  if (in_collectives < cycle.size()) return {};
  if (collectives.size() > 1)
    return {"They are in different collective calls. All members must make them in the same order."};
  return {"They are in the same collective call, so its root or its counts probably differ between them."};
}

}  // namespace

Lines describe_cycle(const RankIndex& rank_index) {
  const std::vector<std::size_t> cycle = find_cycle(rank_index);
  if (cycle.empty()) return {};
  Lines lines = advice_on(rank_index, cycle);
  lines.insert(lines.begin(), fmt::format("Cycle, each waiting for the next: {}.", chain_of(rank_index, cycle)));
  return lines;
}

}  // namespace tessera::manager::deadlock
