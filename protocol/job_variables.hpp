// The environment variables by which an agent tells a rank of its job.
#pragma once

#include <array>
#include <string_view>

namespace tessera {

// These come from any launcher that serves PMI-1.
inline constexpr const char* kPmiDescriptorVariable = "PMI_FD";
inline constexpr const char* kRankVariable = "PMI_RANK";
inline constexpr const char* kSizeVariable = "PMI_SIZE";
inline constexpr const char* kSpawnedVariable = "PMI_SPAWNED";

// Only our own agent sets these. The first is how a rank recognises it.
inline constexpr const char* kLocalCoresVariable = "MPI_LOCALNCORES";
inline constexpr const char* kNodeNameVariable = "MPI_NODE_NAME";
inline constexpr const char* kNodeAddressesVariable = "MPI_NODE_ADDRESSES";
inline constexpr const char* kMixedSystemsVariable = "MPI_MIXED_SYSTEMS";
inline constexpr const char* kParentPortVariable = "MPI_PARENT_PORT";

// From mpiexec's -initial-errhandler, or the info key of a spawn.
inline constexpr const char* kInitialHandlerVariable = "MPI_INITIAL_ERRHANDLER";
inline constexpr std::array<std::string_view, 3> kInitialHandlerNames{"mpi_errors_are_fatal", "mpi_errors_abort",
                                                                      "mpi_errors_return"};

}  // namespace tessera
