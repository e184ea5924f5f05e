#include "mpi/bindings/fortran/handles.hpp"

namespace tessera::mpi::fortran {

bool is_root(MPI_Fint comm, int root) {
  const auto handle = from_integer<MPI_Comm>(comm);
  int rank = MPI_UNDEFINED;
  return handle != MPI_COMM_NULL && PMPI_Comm_rank(handle, &rank) == MPI_SUCCESS && rank == root;
}

int peer_count(MPI_Fint comm) {
  const auto handle = from_integer<MPI_Comm>(comm);
  int is_inter = 0;
  int count = 0;
  if (handle == MPI_COMM_NULL || PMPI_Comm_test_inter(handle, &is_inter) != MPI_SUCCESS) return 0;
  (is_inter != 0 ? PMPI_Comm_remote_size : PMPI_Comm_size)(handle, &count);
  return count;
}

NeighborCounts neighbor_counts(MPI_Fint comm) {
  const auto handle = from_integer<MPI_Comm>(comm);
  int topology = MPI_UNDEFINED;
  if (handle != MPI_COMM_NULL) PMPI_Topo_test(handle, &topology);
  NeighborCounts counts;
  int number = 0;
  if (topology == MPI_CART) {
    PMPI_Cartdim_get(handle, &number);
    counts = {2 * number, 2 * number};
  } else if (topology == MPI_GRAPH) {
    PMPI_Comm_rank(handle, &number);
    PMPI_Graph_neighbors_count(handle, number, &counts.sources);
    counts.destinations = counts.sources;
  } else if (topology == MPI_DIST_GRAPH) {
    PMPI_Dist_graph_neighbors_count(handle, &counts.sources, &counts.destinations, &number);
  }
  return counts;
}

}  // namespace tessera::mpi::fortran
