// MPI_COMM_DUP_FN and its kin, and the procedures of other MPIs' modules. They are defined in this header because an
// alias needs its function in the same source.
#pragma once

#include <mpi.h>

// NOLINTBEGIN(misc-definitions-in-headers)
extern "C" {

void fortran_copy_integer(void* /*holder*/, int* /*key*/, void* /*state*/, const int* value, int* copy, int* flag,
                          int* ierror) {
  *copy = *value;
  *flag = 1;
  *ierror = MPI_SUCCESS;
}

void fortran_copy_address(void* /*holder*/, int* /*key*/, void* /*state*/, const MPI_Aint* value, MPI_Aint* copy,
                          int* flag, int* ierror) {
  *copy = *value;
  *flag = 1;
  *ierror = MPI_SUCCESS;
}

void fortran_copy_nothing(void* /*holder*/, int* /*key*/, void* /*state*/, void* /*value*/, void* /*copy*/, int* flag,
                          int* ierror) {
  *flag = 0;
  *ierror = MPI_SUCCESS;
}

void fortran_delete_nothing(void* /*holder*/, int* /*key*/, void* /*value*/, void* /*state*/, int* ierror) {
  *ierror = MPI_SUCCESS;
}

// Only its address matters.
void fortran_convert_nothing() {}

int fortran_equal(const MPI_Fint* left, const MPI_Fint* right) { return *left == *right ? 1 : 0; }
int fortran_unequal(const MPI_Fint* left, const MPI_Fint* right) { return *left != *right ? 1 : 0; }

// The functions as subroutines, for a module that cannot declare their results.
void fortran_put_time(double* result) { *result = PMPI_Wtime(); }
void fortran_put_tick(double* result) { *result = PMPI_Wtick(); }
void fortran_put_sum(const MPI_Aint* base, const MPI_Aint* offset, MPI_Aint* result) {
  *result = PMPI_Aint_add(*base, *offset);
}
void fortran_put_difference(const MPI_Aint* left, const MPI_Aint* right, MPI_Aint* result) {
  *result = PMPI_Aint_diff(*left, *right);
}

#define TESSERA_SIZEOF(bytes)                                                   \
  void fortran_size_is_##bytes(const void* /*value*/, int* size, int* ierror) { \
    *size = bytes;                                                              \
    if (ierror != nullptr) *ierror = MPI_SUCCESS;                               \
  }
TESSERA_SIZEOF(1)
TESSERA_SIZEOF(2)
TESSERA_SIZEOF(4)
TESSERA_SIZEOF(8)
TESSERA_SIZEOF(16)
TESSERA_SIZEOF(32)
}
// NOLINTEND(misc-definitions-in-headers)
