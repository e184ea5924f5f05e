// Fortran's MPI_BOTTOM, MPI_IN_PLACE and "ignore" values are variables, which these turn into C's constants.
#pragma once

#include <mpi.h>

namespace tessera::mpi::fortran {

// Programs mix up the singular and the plural of the statuses and of the arguments, which are one value in C.
enum Sentinel { kNone, kBottom, kInPlace, kAutomatic, kNoStatus, kNoErrcodes, kUnweighted, kEmptyWeights, kNoArgv };

// Each system has its own way to find them.
int sentinel_at(const void* address);

void* to_buffer(const void* buffer);
MPI_Status* to_status(const MPI_Status* status);
int* to_errcodes(int* codes);
int* to_weights(const int* weights);
bool is_null_argv(const char* argv);
MPIR_Fortran_procedure* unless_null_conversion(MPIR_Fortran_procedure* procedure);

// For the buffer_addr of mpi_f08. Each ABI's file of Fortran variables has it.
void put_detached(void* destination, void* address);

}  // namespace tessera::mpi::fortran
