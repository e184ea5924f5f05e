#include "mpi/services/topologies/graph.hpp"

#include "mpi/base/error.hpp"
#include "mpi/services/topologies/placement.hpp"

namespace tessera::mpi {

const Graph& Graph::of(const Communicator& comm) {
  return static_cast<const Graph&>(topology_of(comm, TopologyKind::graph));
}

Graph::Graph(std::span<const int> its_ends, std::span<const int> its_edges, int own_rank)
    : Topology(TopologyKind::graph), ends(its_ends.begin(), its_ends.end()), edges(its_edges.begin(), its_edges.end()) {
  const std::span<const int> neighbors = neighbors_of(own_rank);
  sources.assign(neighbors.begin(), neighbors.end());
  destinations = sources;
}

std::span<const int> Graph::neighbors_of(int rank) const {
  return {edges.begin() + (rank == 0 ? 0 : ends[rank - 1]), edges.begin() + ends[rank]};
}

int count_edges(std::span<const int> ends) {
  int count = 0;
  for (std::size_t node = 0; node < ends.size(); ++node) {
    if (ends[node] < count) fail(ErrorClass::arg, "index[{}] is {}, and must be at least {}", node, ends[node], count);
    count = ends[node];
  }
  return count;
}

Ref<Communicator> create_graph(Communicator& comm, std::span<const int> ends, std::span<const int> edges) {
  const auto nodes = static_cast<int>(ends.size());
  for (const int node : edges) {
    if (node < 0 || node >= nodes) fail(ErrorClass::arg, "an edge leads to node {} in a graph of {}", node, nodes);
  }
  Ref<Communicator> made = first_ranks(comm, nodes);
  if (made) made->topology = make_ref<Graph>(ends, edges, made->rank());
  return made;
}

}  // namespace tessera::mpi
