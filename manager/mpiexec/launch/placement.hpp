#pragma once

#include <cstddef>
#include <deque>
#include <string>
#include <vector>

#include "manager/mpiexec/cli/options.hpp"

namespace tessera::manager {

// One entry for each name, with the sum of its slots. Schedulers list a host once for each slot.
std::vector<Host> merge_hosts(const std::vector<Host>& hosts);

// Hands out hosts, one for each rank: the free slots first, and then the least loaded hosts' over and over.
class Placer {
 public:
  // No host's slots may be kCounted. Both throw ConfigError if a host's limit would be passed.
  Placer(std::vector<Host> hosts, Spread spread);
  const std::string& next();
  // Limits hold for each world by itself, since the ranks of earlier ones may have ended.
  void begin_world() { placed_.assign(hosts_.size(), 0); }

  const std::vector<Host>& hosts() const { return hosts_; }
  int slots() const;

 private:
  struct Room {
    std::size_t host;
    int ranks;
  };

  void begin_round();

  std::vector<Host> hosts_;
  bool by_node_;
  std::vector<long long> load_;  // of each host, with other jobs' ranks
  std::vector<int> placed_;      // of this world's ranks
  std::deque<Room> round_;
};

// PMI_process_mapping, which tells ranks who shares a node. Empty if it would not fit in a PMI line.
std::string process_mapping(const std::vector<int>& node_of_rank);

}  // namespace tessera::manager
