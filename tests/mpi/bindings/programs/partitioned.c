#include <mpi.h>
#include <stdio.h>

int main(void) {
  const int sent[2] = {3, 4};
  int got[2] = {0, 0};
  MPI_Request requests[2];
  MPI_Init(NULL, NULL);
  MPI_Psend_init_c(sent, 2, 1, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &requests[0]);
  MPI_Precv_init_c(got, 1, 2, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_INFO_NULL, &requests[1]);
  MPI_Startall(2, requests);
  MPI_Pready_range(0, 1, requests[0]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  printf("%d %d\n", got[0], got[1]);
  return MPI_Finalize();
}
