#include <fmt/format.h>

#include <algorithm>

#include "manager/mpiexec/diagnostics/deadlock/explanation.hpp"

namespace tessera::manager::deadlock {
namespace {

constexpr std::size_t kMostShown = 5;

std::string sender_of(const RankIndex& rank_index, const waits::Operation& transfer) {
  const std::optional<std::size_t> place = rank_index.find(transfer.peer);
  return place ? rank_index.name(*place) : fmt::format("rank {} of another job", transfer.peer.rank);
}

// Nothing unless exactly one of the tag, the source and the communicator keeps the two apart.
std::optional<std::string> near_miss(const RankIndex& rank_index, const waits::Report& report,
                                     const waits::Operation& receive, const waits::Operation& message) {
  const bool tag_differs = receive.tag != waits::kAny && receive.tag != message.tag;
  const bool source_differs = receive.peer_rank != waits::kAny && receive.peer != message.peer;
  const bool communicator_differs = receive.communicator != message.communicator;
  if (std::ranges::count(std::initializer_list<bool>{tag_differs, source_differs, communicator_differs}, true) != 1)
    return {};

  const std::string held =
      fmt::format("holds a message from {} with tag {}", sender_of(rank_index, message), message.tag);
  if (tag_differs) return fmt::format("{}, and is waiting for tag {}", held, receive.tag);
  if (source_differs) return fmt::format("{}, and is waiting for one from {}", held, sender_of(rank_index, receive));
  const std::string came_on = name_of(communicator_of(report, message.communicator));
  const std::string awaited_on = name_of(communicator_of(report, receive.communicator));
  return fmt::format("{} on {}, and is waiting on {}", held, came_on,
                     awaited_on == came_on ? "another one" : awaited_on);
}

std::optional<std::string> first_near_miss(const RankIndex& rank_index, const waits::Report& report) {
  for (const waits::Thread& thread : report.threads) {
    for (const waits::Operation& transfer : thread.transfers) {
      if (transfer.kind != waits::Operation::Kind::receive) continue;
      for (const waits::Operation& message : report.held) {
        if (auto text = near_miss(rank_index, report, transfer, message)) return text;
      }
    }
  }
  return std::nullopt;
}

}  // namespace

Lines describe_near_misses(const RankIndex& rank_index) {
  Lines lines;
  Ranks others;
  for (std::size_t place = 0; place < rank_index.size(); ++place) {
    const std::optional<std::string> text = first_near_miss(rank_index, rank_index[place].report);
    if (text && lines.size() < kMostShown) {
      lines.push_back(fmt::format("Near miss: {} {}.", rank_index.name(place), *text));
    } else if (text) {
      others.push_back(place);
    }
  }
  if (!others.empty()) lines.push_back(fmt::format("There are more near misses, at {}.", rank_index.name(others)));
  return lines;
}

}  // namespace tessera::manager::deadlock
