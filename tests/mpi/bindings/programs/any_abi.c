/* Each rank of the job may have been built for another ABI. */
#include <mpi.h>

#include "check.h"

int main(void) {
  int rank = 0, size = 0, got = 0, *cell = NULL;
  MPI_Comm reversed;
  MPI_Status status;
  MPI_Win win;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 5, &got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD,
               &status);
  CHECK(got == (rank + size - 1) % size && status.MPI_SOURCE == got && status.MPI_TAG == 5);
  got = rank;
  MPI_Bcast(&got, 1, MPI_INT, 0, reversed);
  CHECK(got == size - 1);
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &cell, &win);
  *cell = 0;
  MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
  for (int target = 0; target < size; ++target) MPI_Accumulate(&rank, 1, MPI_INT, target, 0, 1, MPI_INT, MPI_SUM, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  MPI_Allreduce(cell, &got, 1, MPI_INT, MPI_SUM, reversed);
  if (rank == 0) printf("%d\n", got);
  MPI_Win_free(&win);
  return MPI_Finalize();
}
