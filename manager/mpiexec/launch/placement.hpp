#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "manager/mpiexec/cli/options.hpp"

namespace tessera::manager {

struct Host {
  std::string name;
  int slots = 1;
  int busy_slots = 0;  // taken by other jobs
};

// A host that the user names without a number has one slot.
std::vector<Host> named_hosts(const std::vector<NodeEntry>& entries);

// Hands out hosts, one for each rank: the free slots first, and then all slots over and over.
class Placer {
 public:
  Placer(std::vector<Host> hosts, Spread spread);

  const std::string& next();

  const std::vector<Host>& hosts() const { return hosts_; }
  int slots() const;

 private:
  std::vector<Host> hosts_;
  bool by_node_;
  std::vector<int> left_;  // of each host, in this round
  long long left_in_all_ = 0;
  std::size_t position_ = 0;
};

// PMI_process_mapping, which tells ranks who shares a node. Empty if it would not fit in a PMI line.
std::string process_mapping(const std::vector<int>& node_of_rank);

}  // namespace tessera::manager
