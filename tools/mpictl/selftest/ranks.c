/* The jobs that "mpictl selftest" runs: "write FILE TEXT", and "compute SECONDS". */
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* More than the eager budget and any socket's buffers hold, so that the sender has to wait. */
enum { kMessages = 8192, kInts = 2048 };

static int write_file(const char* name, const char* text) {
  FILE* file = fopen(name, "wb");
  if (file != NULL && fputs(text, file) >= 0 && fclose(file) == 0) return 0;
  fprintf(stderr, "cannot write a file there: %s.\n", strerror(errno));
  return 1;
}

static void send_all(int receiver) {
  static int numbers[kInts];
  for (int message = 0; message < kMessages; ++message) {
    for (int index = 0; index < kInts; ++index) numbers[index] = message * kInts + index;
    MPI_Send(numbers, kInts, MPI_INT, receiver, 0, MPI_COMM_WORLD);
  }
}

static int compute_and_receive(int sender, double seconds) {
  static int numbers[kInts];
  const double start = MPI_Wtime();
  while (MPI_Wtime() - start < seconds) {
  }
  int wrong = 0;
  for (int message = 0; message < kMessages; ++message) {
    MPI_Recv(numbers, kInts, MPI_INT, sender, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    for (int index = 0; index < kInts; ++index) wrong += numbers[index] != message * kInts + index;
  }
  if (wrong > 0) fprintf(stderr, "%d numbers from rank %d are wrong.\n", wrong, sender);
  return wrong > 0;
}

int main(int count, char** words) {
  if (count == 4 && strcmp(words[1], "write") == 0) return write_file(words[2], words[3]);
  if (count != 3 || strcmp(words[1], "compute") != 0) {
    fprintf(stderr, "only mpictl selftest starts this program.\n");
    return 2;
  }
  MPI_Init(&count, &words);
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  /* The connections exist before anybody computes. */
  MPI_Barrier(MPI_COMM_WORLD);
  int status = 0;
  if (rank % 2 == 1) status = compute_and_receive(rank - 1, strtod(words[2], NULL));
  if (rank % 2 == 0 && rank + 1 < size) send_all(rank + 1);
  MPI_Finalize();
  return status;
}
