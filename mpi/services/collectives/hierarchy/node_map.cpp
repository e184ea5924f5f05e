#include "mpi/services/collectives/hierarchy/node_map.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tessera::mpi::coll {

NodeMap::NodeMap(std::vector<int> node_of_rank)
    : node_of_(std::move(node_of_rank)),
      place_(node_of_.size()),
      firsts_(1, 0),
      by_node_(node_of_.size()),
      keeps_order_(std::is_sorted(node_of_.begin(), node_of_.end())) {
  const int size = static_cast<int>(node_of_.size());
  for (int rank = 0; rank < size; ++rank) {
    if (node_of(rank) == node_count()) {
      leaders_.push_back(rank);
      firsts_.push_back(0);
    }
    place_[rank] = firsts_[node_of(rank) + 1]++;
  }
  std::partial_sum(firsts_.begin(), firsts_.end(), firsts_.begin());
  for (int rank = 0; rank < size; ++rank) by_node_[firsts_[node_of(rank)] + place_[rank]] = rank;
}

}  // namespace tessera::mpi::coll
