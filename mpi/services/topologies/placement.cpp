#include "mpi/services/topologies/placement.hpp"

#include <array>

#include "mpi/base/error.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/communicators/properties.hpp"

namespace tessera::mpi {

std::optional<int> place_among(Communicator& comm, std::int64_t nodes) {
  if (nodes > require_intra(comm).size()) {
    fail(ErrorClass::arg, "the topology has {} nodes, but the communicator only {} processes", nodes, comm.size());
  }
  return comm.rank() < nodes ? std::optional(comm.rank()) : std::nullopt;
}

Ref<Communicator> first_ranks(Communicator& comm, std::int64_t nodes) {
  return split_by_color(comm, place_among(comm, nodes) ? std::optional(0) : std::nullopt, comm.rank());
}

TopologyKind topology_kind(const Communicator& comm) {
  return comm.topology ? comm.topology->kind : TopologyKind::none;
}

const Topology& topology_of(const Communicator& comm, TopologyKind kind) {
  static constexpr std::array kNames{"no", "a Cartesian", "a graph", "a distributed graph"};
  if (topology_kind(comm) != kind) {
    fail(ErrorClass::topology, "this needs {} topology, and the communicator has {} topology",
         kNames.at(static_cast<std::size_t>(kind)), kNames.at(static_cast<std::size_t>(topology_kind(comm))));
  }
  return *comm.topology;
}

}  // namespace tessera::mpi
