// MPI_IN_PLACE and its kin, as Open MPI's Fortran programs have them.
#include <cstdint>
#include <cstring>

#include "mpi/bindings/fortran/loaded_variables.hpp"
#include "mpi/bindings/fortran/sentinels.hpp"

// The statuses have only the 8 bytes of Open MPI 4.1, since the loader complains of a copy that is smaller than ours.
#pragma GCC visibility push(default)
extern "C" {
alignas(64) int mpi_fortran_bottom_;
alignas(64) int mpi_fortran_in_place_;
alignas(64) std::int64_t mpi_fortran_status_ignore_;
alignas(64) std::int64_t mpi_fortran_statuses_ignore_;
alignas(64) int mpi_fortran_errcodes_ignore_;
alignas(64) int mpi_fortran_unweighted_;
alignas(64) int mpi_fortran_weights_empty_;
alignas(64) char mpi_fortran_argv_null_;
alignas(64) char mpi_fortran_argvs_null_;

MPI_Fint* MPI_F_STATUS_IGNORE = reinterpret_cast<MPI_Fint*>(&mpi_fortran_status_ignore_);
MPI_Fint* MPI_F_STATUSES_IGNORE = reinterpret_cast<MPI_Fint*>(&mpi_fortran_statuses_ignore_);
MPI_F08_status* MPI_F08_STATUS_IGNORE = reinterpret_cast<MPI_F08_status*>(&mpi_fortran_status_ignore_);
MPI_F08_status* MPI_F08_STATUSES_IGNORE = reinterpret_cast<MPI_F08_status*>(&mpi_fortran_statuses_ignore_);
}
#pragma GCC visibility pop

namespace tessera::mpi::fortran {

std::span<const LoadedVariables::Variable> sentinel_variables() {
  static constexpr LoadedVariables::Variable kVariables[] = {
      {"mpi_fortran_bottom_", 0, kBottom},
      {"mpi_fortran_in_place_", 0, kInPlace},
      {"mpi_fortran_status_ignore_", 0, kNoStatus},
      {"mpi_fortran_statuses_ignore_", 0, kNoStatus},
      {"mpi_fortran_errcodes_ignore_", 0, kNoErrcodes},
      {"mpi_fortran_unweighted_", 0, kUnweighted},
      {"mpi_fortran_weights_empty_", 0, kEmptyWeights},
      {"mpi_fortran_argv_null_", 0, kNoArgv},
      {"mpi_fortran_argvs_null_", 0, kNoArgv},
  };
  return kVariables;
}

void put_detached(void* destination, void* address) { std::memcpy(destination, &address, sizeof address); }

}  // namespace tessera::mpi::fortran
