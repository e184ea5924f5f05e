/* A profiler that replaces only C's names. */
#include <mpi.h>
#include <stdio.h>

static int barriers;

int MPI_Barrier(MPI_Comm comm) {
  ++barriers;
  return PMPI_Barrier(comm);
}

int MPI_Finalize(void) {
  printf("%d barriers\n", barriers);
  return PMPI_Finalize();
}
