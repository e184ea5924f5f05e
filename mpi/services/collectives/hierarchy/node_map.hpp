#pragma once

#include <span>
#include <vector>

#include "mpi/base/object.hpp"

namespace tessera::mpi::coll {

// Which ranks of a group share a node. A node's leader is its lowest rank.
class NodeMap final : public Object {
 public:
  // Nodes are numbered from 0, in order of appearance.
  explicit NodeMap(std::vector<int> node_of_rank);

  int node_count() const { return static_cast<int>(leaders_.size()); }
  int node_of(int rank) const { return node_of_[rank]; }
  int place_in_node(int rank) const { return place_[rank]; }

  std::span<const int> leaders() const { return leaders_; }
  std::span<const int> ranks_of(int node) const {
    return std::span(by_node_).subspan(firsts_[node], firsts_[node + 1] - firsts_[node]);
  }
  // Node after node.
  std::span<const int> all_ranks() const { return by_node_; }

  // Whether there are several nodes, and one of them has several ranks.
  bool has_two_levels() const { return leaders_.size() > 1 && leaders_.size() < node_of_.size(); }
  // Whether each node's ranks are consecutive, so that reducing node by node keeps the order of the operands.
  bool keeps_order() const { return keeps_order_; }

 private:
  std::vector<int> node_of_;
  std::vector<int> place_;
  std::vector<int> leaders_;
  std::vector<int> firsts_;
  std::vector<int> by_node_;
  bool keeps_order_;
};

}  // namespace tessera::mpi::coll
