#pragma once

#include <vector>

#include "mpi/base/object.hpp"

namespace tessera::mpi {

enum class TopologyKind { none, cartesian, graph, distributed_graph };

// The part of a virtual topology that neighbourhood collectives need. It never changes, so duplicates share it.
class Topology : public Object {
 public:
  const TopologyKind kind;
  // This process's neighbours, in the standard's order. On a Cartesian grid both lists are the same: for each
  // dimension the lower neighbour and then the upper, with kProcNull past an edge.
  std::vector<int> sources;
  std::vector<int> destinations;

 protected:
  explicit Topology(TopologyKind its_kind) : kind(its_kind) {}
};

}  // namespace tessera::mpi
