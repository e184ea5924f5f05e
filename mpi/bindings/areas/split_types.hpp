// MPI_Comm_split_type, whose types include each MPI's own.
#pragma once

#include <mpi.h>

#include "mpi/bindings/arguments/numbers.hpp"
#include "mpi/services/communicators/resource_split.hpp"
#include "mpi/services/environment/hardware.hpp"

namespace tessera::mpi::bindings {

struct SplitTypeValue {
  int value;
  SplitType type;
  std::optional<Resource> resource = std::nullopt;
};

inline constexpr SplitTypeValue kSplitTypes[] = {
    {MPI_UNDEFINED, SplitType::undefined},
    {MPI_COMM_TYPE_SHARED, SplitType::shared},
    {MPI_COMM_TYPE_HW_GUIDED, SplitType::hardware_guided},
    {MPI_COMM_TYPE_HW_UNGUIDED, SplitType::hardware_unguided},
    {MPI_COMM_TYPE_RESOURCE_GUIDED, SplitType::resource_guided},
#ifdef MPIX_COMM_TYPE_NEIGHBORHOOD
    {MPIX_COMM_TYPE_NEIGHBORHOOD, SplitType::undefined},
#endif
#ifdef OMPI_COMM_TYPE_CORE
    {OMPI_COMM_TYPE_HWTHREAD, SplitType::hardware_guided, Resource::hardware_thread},
    {OMPI_COMM_TYPE_CORE, SplitType::hardware_guided, Resource::core},
    {OMPI_COMM_TYPE_L1CACHE, SplitType::hardware_guided, Resource::l1_cache},
    {OMPI_COMM_TYPE_L2CACHE, SplitType::hardware_guided, Resource::l2_cache},
    {OMPI_COMM_TYPE_L3CACHE, SplitType::hardware_guided, Resource::l3_cache},
    {OMPI_COMM_TYPE_SOCKET, SplitType::hardware_guided, Resource::package},
    {OMPI_COMM_TYPE_NUMA, SplitType::hardware_guided, Resource::numa_node},
    {OMPI_COMM_TYPE_BOARD, SplitType::hardware_guided, Resource::machine},
    {OMPI_COMM_TYPE_HOST, SplitType::hardware_guided, Resource::machine},
    {OMPI_COMM_TYPE_CU, SplitType::hardware_guided, Resource::machine},
    {OMPI_COMM_TYPE_CLUSTER, SplitType::hardware_guided, Resource::machine},
#endif
};

inline Ref<Communicator> split_by_type(Communicator& comm, int value, int key, Info* info) {
  for (const SplitTypeValue& each : kSplitTypes) {
    if (each.value != value) continue;
    if (!each.resource) return split_by_resource(comm, each.type, key, info);
    const auto hints = make_ref<Info>();
    hints->set("mpi_hw_resource_type", resource_name(*each.resource));
    return split_by_resource(comm, each.type, key, hints.get());
  }
  reject(ErrorClass::arg, "split_type", value, "is neither MPI_UNDEFINED nor one of the MPI_COMM_TYPE_ constants");
}

}  // namespace tessera::mpi::bindings
