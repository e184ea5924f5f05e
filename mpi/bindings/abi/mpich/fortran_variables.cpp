// MPI_IN_PLACE and its kin, as MPICH's Fortran programs have them.
#include <cstddef>
#include <cstring>

#include "mpi/bindings/abi/mpich/common_blocks.hpp"
#include "mpi/bindings/fortran/loaded_variables.hpp"
#include "mpi/bindings/fortran/sentinels.hpp"

namespace tessera::mpi::fortran {

// Given a block that is initialised data, GNU ld makes a library refer to it instead of taking a copy, which a version
// script could hide from us. gfortran aligns a block for the widest vectors. The bare name is for -fno-underscoring.
#define TESSERA_COMMON_BLOCK(Type, name)                      \
  [[gnu::section(".data"), gnu::aligned(64)]] Type name##_{}; \
  [[gnu::section(".data"), gnu::aligned(64)]] Type name{};

// A program's own copy takes the place of ours, so these must have default visibility.
#pragma GCC visibility push(default)
extern "C" {

TESSERA_COMMON_BLOCK(FirstBlock, mpipriv1)
TESSERA_COMMON_BLOCK(SecondBlock, mpipriv2)
TESSERA_COMMON_BLOCK(CharacterBlock, mpiprivc)
TESSERA_COMMON_BLOCK(int, mpifcmb5)
TESSERA_COMMON_BLOCK(int, mpifcmb9)
TESSERA_COMMON_BLOCK(int, mpifcmba)

extern MPI_F08_status f08_status_ignore __asm__("MPIR_F08_MPI_STATUS_IGNORE_OBJ");
extern MPI_F08_status f08_statuses_ignore __asm__("MPIR_F08_MPI_STATUSES_IGNORE_OBJ");
extern int f08_buffer_automatic __asm__("__mpi_f08_link_constants_MOD_mpi_buffer_automatic");
}
#pragma GCC visibility pop

namespace {

constexpr LoadedVariables::Variable kSentinels[] = {
    {"mpipriv1_", offsetof(FirstBlock, bottom), kBottom},
    {"mpipriv1", offsetof(FirstBlock, bottom), kBottom},
    {"MPIR_F08_MPI_BOTTOM", 0, kBottom},
    {"mpipriv1_", offsetof(FirstBlock, in_place), kInPlace},
    {"mpipriv1", offsetof(FirstBlock, in_place), kInPlace},
    {"MPIR_F08_MPI_IN_PLACE", 0, kInPlace},
    {"mpifcmba_", 0, kAutomatic},
    {"mpifcmba", 0, kAutomatic},
    {"__mpi_f08_link_constants_MOD_mpi_buffer_automatic", 0, kAutomatic},
    {"mpipriv1_", offsetof(FirstBlock, status_ignore), kNoStatus},
    {"mpipriv1", offsetof(FirstBlock, status_ignore), kNoStatus},
    {"MPIR_F08_MPI_STATUS_IGNORE_OBJ", 0, kNoStatus},
    {"mpipriv2_", offsetof(SecondBlock, statuses_ignore), kNoStatus},
    {"mpipriv2", offsetof(SecondBlock, statuses_ignore), kNoStatus},
    {"MPIR_F08_MPI_STATUSES_IGNORE_OBJ", 0, kNoStatus},
    {"mpipriv2_", offsetof(SecondBlock, errcodes_ignore), kNoErrcodes},
    {"mpipriv2", offsetof(SecondBlock, errcodes_ignore), kNoErrcodes},
    {"__mpi_f08_link_constants_MOD_mpi_errcodes_ignore", 0, kNoErrcodes},
    {"mpifcmb5_", 0, kUnweighted},
    {"mpifcmb5", 0, kUnweighted},
    {"__mpi_f08_link_constants_MOD_mpi_unweighted", 0, kUnweighted},
    {"mpifcmb9_", 0, kEmptyWeights},
    {"mpifcmb9", 0, kEmptyWeights},
    {"__mpi_f08_link_constants_MOD_mpi_weights_empty", 0, kEmptyWeights},
    {"mpiprivc_", offsetof(CharacterBlock, argvs_null), kNoArgv},
    {"mpiprivc", offsetof(CharacterBlock, argvs_null), kNoArgv},
    {"__mpi_f08_link_constants_MOD_mpi_argvs_null", 0, kNoArgv},
    {"mpiprivc_", offsetof(CharacterBlock, argv_null), kNoArgv},
    {"mpiprivc", offsetof(CharacterBlock, argv_null), kNoArgv},
    {"__mpi_f08_link_constants_MOD_mpi_argv_null", 0, kNoArgv},
};

[[gnu::constructor]] void tell_c_of_ignored_statuses() {
  MPI_F_STATUS_IGNORE = reinterpret_cast<MPI_Fint*>(&mpipriv1_.status_ignore);
  MPI_F_STATUSES_IGNORE = reinterpret_cast<MPI_Fint*>(&mpipriv2_.statuses_ignore);
  MPI_F08_STATUS_IGNORE = &f08_status_ignore;
  MPI_F08_STATUSES_IGNORE = &f08_statuses_ignore;
}

}  // namespace

std::span<const LoadedVariables::Variable> sentinel_variables() { return kSentinels; }

void put_detached(void* destination, void* address) {
  if (address == MPI_BUFFER_AUTOMATIC) address = &f08_buffer_automatic;  // NOLINT(performance-no-int-to-ptr)
  std::memcpy(destination, &address, sizeof address);
}

}  // namespace tessera::mpi::fortran
