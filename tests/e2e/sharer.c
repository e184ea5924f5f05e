/* Uses all that rests on shared memory, checks each result, and says how many ranks share memory with this one. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { kCount = 1 << 18, kRounds = 12 };

static int rank;
static int size;

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "rank %d: wrong %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 9);
}

/* Static, so that a copy from the wrong process would find other values at the same address, and not fail. */
static int sent[kCount];
static int received[kCount];

static void pass_round_the_ring(int* out) {
  const int previous = (rank + size - 1) % size;
  for (int round = 0; round < kRounds; ++round) {
    for (int i = 0; i < kCount; ++i) out[i] = rank + round;
    MPI_Sendrecv(out, kCount, MPI_INT, (rank + 1) % size, 0, received, kCount, MPI_INT, previous, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    require(received[0] == previous + round && received[kCount - 1] == previous + round, "message");
    MPI_Allreduce(out, received, kCount, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    require(received[kCount - 1] == size - 1 + round, "maximum");
  }
}

static void count_in_window(MPI_Win window, int* counter) {
  const int one = 1;
  *counter = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window);
  MPI_Accumulate(&one, 1, MPI_INT, 0, 0, 1, MPI_INT, MPI_SUM, window);
  MPI_Win_unlock(0, window);
  MPI_Win_fence(0, window);
  require(rank != 0 || *counter == size, "count");
  MPI_Win_free(&window);
}

static int share_with_neighbours(void) {
  MPI_Comm node = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int neighbours = 0;
  MPI_Comm_size(node, &neighbours);
  int* cell = NULL;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate_shared(sizeof(int), sizeof(int), MPI_INFO_NULL, node, (void*)&cell, &window);
  *cell = 1;
  MPI_Win_fence(0, window);
  for (int other = 0; other < neighbours; ++other) {
    MPI_Aint bytes = 0;
    int unit = 0;
    MPI_Win_shared_query(window, other, &bytes, &unit, (void*)&cell);
    require(*cell == 1, "shared cell");
  }
  MPI_Win_free(&window);
  MPI_Comm_free(&node);
  return neighbours;
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  int* allocated = NULL;
  MPI_Alloc_mem(sizeof sent, MPI_INFO_NULL, (void*)&allocated);
  pass_round_the_ring(sent);
  pass_round_the_ring(allocated);

  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create(sent, sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  count_in_window(window, sent);
  MPI_Win_create(allocated, sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  count_in_window(window, allocated);
  MPI_Free_mem(allocated);
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&allocated, &window);
  count_in_window(window, allocated);

  printf("%d\n", share_with_neighbours());
  MPI_Finalize();
  return 0;
}
