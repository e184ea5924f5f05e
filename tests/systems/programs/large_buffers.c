// Two ranks check a message and a get, in buffers of more than the 128 MiB that their job may lock.
#include <mpi.h>
#include <stdlib.h>

enum { kCount = 17 << 20, kFetched = 1 << 16 };

static void require_counting(const long* values, long count) {
  for (long at = 0; at < count; ++at) {
    if (values[at] != at) MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

int main(int argc, char** argv) {
  static long fetched[kFetched];
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  long* const values = calloc(kCount, sizeof *values);
  if (rank == 0) {
    for (long at = 0; at < kCount; ++at) values[at] = at;
    MPI_Send(values, kCount, MPI_LONG, 1, 0, MPI_COMM_WORLD);
  } else {
    MPI_Recv(values, kCount, MPI_LONG, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  require_counting(values, kCount);

  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(values, kCount * sizeof *values, sizeof *values, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_fence(0, window);
  MPI_Get(fetched, kFetched, MPI_LONG, 1 - rank, 0, kFetched, MPI_LONG, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  require_counting(fetched, kFetched);
  MPI_Win_free(&window);
  free(values);
  return MPI_Finalize();
}
