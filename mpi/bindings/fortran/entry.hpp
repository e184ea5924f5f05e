// What the generated entry points need. They call the PMPI_ functions of libmpi, in whose ABI a handle is already
// Fortran's integer and a status is laid out as Fortran's.
#pragma once

#include <mpi.h>

#include <cstddef>

#include "mpi/bindings/fortran/predefined_callbacks.hpp"
#include "mpi/bindings/fortran/sections.hpp"
#include "mpi/bindings/fortran/sentinels.hpp"
#include "mpi/bindings/fortran/texts.hpp"

// The labels keep a name such as MPI_DUP_FN from being taken for the macro.
#define TESSERA_FORTRAN_NAME(entry, symbol) \
  extern "C" TESSERA_MPI_API decltype(entry) as_##symbol __asm__(#symbol) __attribute__((alias(#entry)));
#define TESSERA_FORTRAN_NAMES(entry, symbol, profiling_symbol)                                                  \
  extern "C" TESSERA_MPI_API decltype(entry) as_##symbol __asm__(#symbol) __attribute__((weak, alias(#entry))); \
  TESSERA_FORTRAN_NAME(entry, profiling_symbol)

namespace tessera::mpi::fortran {

// In mpi_f08 it is optional.
inline void report(int code, MPI_Fint* ierror) {
  if (ierror != nullptr) *ierror = code;
}

inline void count_from_one(int* indices, int count) {
  for (int each = 0; each < count; ++each) {
    if (indices[each] >= 0) ++indices[each];
  }
}

inline bool is_root(MPI_Comm comm, int root) {
  int rank = MPI_UNDEFINED;
  return comm != MPI_COMM_NULL && PMPI_Comm_rank(comm, &rank) == MPI_SUCCESS && rank == root;
}

}  // namespace tessera::mpi::fortran
