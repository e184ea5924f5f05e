/* Builds with any MPI, and says which one it runs on. Between MPI_Init and MPI_Finalize it runs its argument. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void* nothing(void* argument) { return argument; }

int main(int count, char** words) {
  MPI_Init(&count, &words);
  int rank = 0;
  int ranks = 0;
  const int one = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  static char library[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Get_library_version(library, &length);
  if (rank == 0) printf("%.*s %d\n", (int)strcspn(library, " "), library, ranks);
  fflush(stdout);

  /* Static TLS comes out of each thread's stack. */
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 128 << 10);
  pthread_t thread = 0;
  if (pthread_create(&thread, &small, nothing, NULL) != 0 || pthread_join(thread, NULL) != 0) return 3;

  if (count > 1 && system(words[1]) != 0) return 4;
  MPI_Finalize();
  return 0;
}
