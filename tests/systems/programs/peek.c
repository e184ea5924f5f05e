// Tells whether one process may read another's memory, as a single copy does.
//
//   peek                    each rank reads the next one's
//   peek --wait             rank 0 prints its process id and an address, and waits for a line of input
//   peek PROCESS ADDRESS    reads there, without MPI
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/uio.h>
#include <unistd.h>

static int may_read(long process, long address) {
  char byte = 0;
  const struct iovec here = {&byte, 1};
  const struct iovec there = {(void*)address, 1};  // NOLINT(performance-no-int-to-ptr)
  if (process_vm_readv((pid_t)process, &here, 1, &there, 1, 0) == 1) return 1;
  if (errno == EPERM) return 0;
  perror("process_vm_readv");
  _exit(1);
}

int main(int argc, char** argv) {
  if (argc == 3) {
    puts(may_read(strtol(argv[1], NULL, 10), strtol(argv[2], NULL, 10)) ? "allowed" : "refused");
    return 0;
  }
  int rank = 0;
  int size = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  long place[2] = {getpid(), (long)&rank};
  if (argc == 1) {
    MPI_Sendrecv_replace(place, 2, MPI_LONG, (rank + size - 1) % size, 0, (rank + 1) % size, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
    int readers = may_read(place[0], place[1]);
    MPI_Allreduce(MPI_IN_PLACE, &readers, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0) puts(readers == size ? "allowed" : readers == 0 ? "refused" : "mixed");
  } else if (rank == 0) {
    printf("%ld %ld\n", place[0], place[1]);
    fflush(stdout);
    getchar();
  }
  return MPI_Finalize();
}
