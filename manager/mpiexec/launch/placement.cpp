#include "manager/mpiexec/launch/placement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "protocol/pmi_wire.hpp"
#include "support/text.hpp"

namespace tessera::manager {
namespace {

// The length of the shortest beginning that gives the whole when it is repeated.
std::size_t shortest_period(const std::vector<int>& items) {
  std::vector<std::size_t> border(items.size(), 0);
  for (std::size_t i = 1; i < items.size(); ++i) {
    std::size_t length = border[i - 1];
    while (length > 0 && items[i] != items[length]) length = border[length - 1];
    border[i] = length + (items[i] == items[length] ? 1 : 0);
  }
  return items.empty() ? 0 : items.size() - border.back();
}

}  // namespace

std::vector<Host> merge_hosts(const std::vector<Host>& hosts) {
  std::vector<Host> merged;
  std::map<std::string, std::size_t> places;
  for (const Host& host : hosts) {
    const auto [place, is_new] = places.emplace(lower_case(host.name), merged.size());
    if (is_new) {
      merged.push_back(host);
      continue;
    }
    Host& first = merged[place->second];
    first.slots = std::min(first.slots + host.slots, kMostRanks);
    first.max_slots = std::min(first.max_slots + host.max_slots, kMostRanks);
  }
  return merged;
}

Placer::Placer(std::vector<Host> hosts, Spread spread)
    : hosts_(spread.by_node || spread.ranks_per_node > 0 ? merge_hosts(hosts) : std::move(hosts)),
      by_node_(spread.by_node) {
  // With -ppn a host takes its ranks together or not at all, so the load decides only the hosts' order.
  if (const int together = spread.ranks_per_node; together > 0) {
    std::ranges::stable_sort(hosts_, {}, [together](const Host& host) {
      const bool has_room = host.busy_slots == 0 || host.slots - host.busy_slots >= together;
      return has_room ? 0 : static_cast<double>(host.busy_slots + together) / host.slots;
    });
  }
  for (Host& host : hosts_) {
    if (!spread.may_oversubscribe) host.max_slots = std::min(host.max_slots, host.slots);
    if (spread.ranks_per_node > 0) {
      host.slots = spread.ranks_per_node;
      host.busy_slots = 0;
    }
    if (host.slots > host.max_slots) {
      throw ConfigError(fmt::format("{} ranks would run on {}, where max-slots or -nooversubscribe allows {}.",
                                    host.slots, host.name, host.max_slots));
    }
    load_.push_back(host.busy_slots);
  }
  begin_world();
}

// Free slots are taken in the hosts' order, so that jobs pack together and leave whole nodes free. Beyond them, a job
// that has its hosts to itself wraps around. Among other jobs each rank goes to the least loaded host, since the most
// crowded one sets the pace.
void Placer::begin_round() {
  const auto level = [this](std::size_t host) { return load_[host] / hosts_[host].slots; };
  std::vector<std::size_t> open;
  for (std::size_t host = 0; host < hosts_.size(); ++host) {
    if (placed_[host] < hosts_[host].max_slots) open.push_back(host);
  }
  if (open.empty()) {
    throw ConfigError(
        fmt::format("there are more ranks than the {} that max-slots or -nooversubscribe allows on these hosts.",
                    std::accumulate(placed_.begin(), placed_.end(), 0)));
  }
  const long long lowest = level(std::ranges::min(open, {}, level));
  std::erase_if(open, [&](std::size_t host) { return level(host) != lowest; });
  if (lowest > 0 && std::ranges::any_of(hosts_, &Host::busy_slots)) {
    const auto crowding = [this](std::size_t host) { return static_cast<double>(load_[host]) / hosts_[host].slots; };
    return round_.push_back({std::ranges::min(open, {}, crowding), 1});
  }
  for (const std::size_t host : open) {
    const auto room = static_cast<int>(hosts_[host].slots - load_[host] % hosts_[host].slots);
    round_.push_back({host, std::min(room, hosts_[host].max_slots - placed_[host])});
  }
}

const std::string& Placer::next() {
  if (round_.empty()) begin_round();
  Room room = round_.front();
  round_.pop_front();
  if (--room.ranks > 0) round_.insert(by_node_ ? round_.end() : round_.begin(), room);
  ++load_[room.host];
  ++placed_[room.host];
  return hosts_[room.host].name;
}

int Placer::slots() const {
  int slots = 0;
  for (const Host& host : hosts_) slots = std::min(slots + host.slots, kMostRanks);
  return slots;
}

std::string process_mapping(const std::vector<int>& node_of_rank) {
  struct Block {
    int first_node, nodes, ranks_each;
  };
  std::vector<Block> blocks;
  std::map<int, int> numbers;  // nodes are counted in the order of their first ranks
  const std::size_t period = shortest_period(node_of_rank);
  for (std::size_t rank = 0, end = 0; rank < period; rank = end) {
    while (end < period && node_of_rank[end] == node_of_rank[rank]) ++end;
    const int node = numbers.emplace(node_of_rank[rank], static_cast<int>(numbers.size())).first->second;
    const int ranks = static_cast<int>(end - rank);
    if (!blocks.empty() && blocks.back().ranks_each == ranks &&
        blocks.back().first_node + blocks.back().nodes == node) {
      ++blocks.back().nodes;
    } else {
      blocks.push_back({node, 1, ranks});
    }
  }
  std::string text = "(vector";
  for (const Block& block : blocks) text += fmt::format(",({},{},{})", block.first_node, block.nodes, block.ranks_each);
  return text.size() + pmi::kMaxValue < pmi::kMaxLine ? text + ')' : std::string();
}

}  // namespace tessera::manager
