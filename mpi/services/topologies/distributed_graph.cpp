#include "mpi/services/topologies/distributed_graph.hpp"

#include <cstdint>
#include <limits>
#include <numeric>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/communicators/properties.hpp"
#include "mpi/services/topologies/placement.hpp"

namespace tessera::mpi {
namespace {

// An edge, as one of its two ends is told of it.
struct HalfEdge {
  int is_outgoing;
  int neighbor;
  int weight;
};

std::vector<int> checked_weights(const EdgeEnds& ends) {
  if (!ends.weights) return {};
  for (const int weight : *ends.weights) {
    if (weight < 0) fail(ErrorClass::arg, "a weight is {}, and must not be negative", weight);
  }
  return {ends.weights->begin(), ends.weights->end()};
}

std::vector<HalfEdge> deliver(Communicator& comm, const std::vector<std::vector<HalfEdge>>& by_rank) {
  std::vector<HalfEdge> outgoing;
  std::vector<std::size_t> outgoing_bytes;
  for (const std::vector<HalfEdge>& edges : by_rank) {
    outgoing.insert(outgoing.end(), edges.begin(), edges.end());
    outgoing_bytes.push_back(edges.size() * sizeof(HalfEdge));
  }
  std::vector<std::size_t> incoming_bytes(by_rank.size());
  alltoall(comm, blocks_of(outgoing_bytes), blocks_of(incoming_bytes)).wait();
  std::vector<HalfEdge> incoming(std::reduce(incoming_bytes.begin(), incoming_bytes.end()) / sizeof(HalfEdge));
  alltoall(comm, Blocks::packed(outgoing.data(), outgoing_bytes), Blocks::packed(incoming.data(), incoming_bytes))
      .wait();
  return incoming;
}

Ref<Communicator> with_graph(Communicator& comm, Ref<DistributedGraph> graph, const Info* hints) {
  Ref<Communicator> made = private_duplicate(comm);
  made->topology = std::move(graph);
  adopt_hints(*made, hints);
  return made;
}

}  // namespace

const DistributedGraph& DistributedGraph::of(const Communicator& comm) {
  return static_cast<const DistributedGraph&>(topology_of(comm, TopologyKind::distributed_graph));
}

Ref<Communicator> create_adjacent_graph(Communicator& comm, EdgeEnds sources, EdgeEnds destinations,
                                        const Info* hints) {
  require_intra(comm);
  auto graph = make_ref<DistributedGraph>();
  graph->sources.assign(sources.ranks.begin(), sources.ranks.end());
  graph->destinations.assign(destinations.ranks.begin(), destinations.ranks.end());
  graph->is_weighted = sources.weights && destinations.weights;
  graph->source_weights = checked_weights(sources);
  graph->destination_weights = checked_weights(destinations);
  return with_graph(comm, std::move(graph), hints);
}

int total_degree(std::span<const int> degrees) {
  int total = 0;
  for (const int degree : degrees) {
    if (degree < 0 || degree > std::numeric_limits<int>::max() - total) {
      fail(ErrorClass::arg, "a degree is {}, which is negative or makes too many edges", degree);
    }
    total += degree;
  }
  return total;
}

Ref<Communicator> create_distributed_graph(Communicator& comm, std::span<const int> sources,
                                           std::span<const int> degrees, EdgeEnds destinations, const Info* hints) {
  const std::vector<int> weights = checked_weights(destinations);
  std::vector<std::vector<HalfEdge>> by_rank(static_cast<std::size_t>(require_intra(comm).size()));
  std::size_t edge = 0;
  for (std::size_t index = 0; index < sources.size(); ++index) {
    for (int count = 0; count < degrees[index]; ++count, ++edge) {
      const int weight = weights.empty() ? 0 : weights[edge];
      by_rank[sources[index]].push_back({1, destinations.ranks[edge], weight});
      by_rank[destinations.ranks[edge]].push_back({0, sources[index], weight});
    }
  }

  auto graph = make_ref<DistributedGraph>();
  graph->is_weighted = destinations.weights.has_value();
  for (const HalfEdge& half : deliver(comm, by_rank)) {
    (half.is_outgoing != 0 ? graph->destinations : graph->sources).push_back(half.neighbor);
    if (!graph->is_weighted) continue;
    (half.is_outgoing != 0 ? graph->destination_weights : graph->source_weights).push_back(half.weight);
  }
  return with_graph(comm, std::move(graph), hints);
}

}  // namespace tessera::mpi
