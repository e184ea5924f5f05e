// Checks small and large messages, reductions and one-sided accesses, and counts the ranks in rank 0's NUMA node.
#include <mpi.h>
#include <stdio.h>

enum { kMost = 1 << 18 };

static int rank;
static int size;
static int sent[kMost];
static int received[kMost];

static void require(int holds, const char* what, int count) {
  if (holds) return;
  fprintf(stderr, "rank %d: wrong result of %s with %d elements\n", rank, what, count);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static void exchange(int count) {
  const int left = (rank + size - 1) % size;
  for (int at = 0; at < count; ++at) sent[at] = count + at + rank;
  MPI_Sendrecv(sent, count, MPI_INT, (rank + 1) % size, 0, received, count, MPI_INT, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  for (int at = 0; at < count; ++at) require(received[at] == count + at + left, "MPI_Sendrecv", count);
  MPI_Allreduce(sent, received, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  for (int at = 0; at < count; ++at) {
    require(received[at] == size * (count + at) + size * (size - 1) / 2, "MPI_Allreduce", count);
  }
}

static void count_under_a_lock(void) {
  int* cell = NULL;
  int value = 0;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, MPI_COMM_WORLD, (void*)&cell, &window);
  *cell = 0;
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
  MPI_Get(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_flush(0, window);
  ++value;
  MPI_Put(&value, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
  MPI_Win_unlock(0, window);
  MPI_Win_free(&window);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  require(value == size, "MPI_Put", 1);
}

static int ranks_in_numa_node(void) {
  int count = 0;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Comm near = MPI_COMM_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "mpi_hw_resource_type", "hwloc://NUMANode");
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &near);
  MPI_Info_free(&info);
  if (near == MPI_COMM_NULL) return 0;
  MPI_Comm_size(near, &count);
  MPI_Comm_free(&near);
  return count;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  for (int count = 1; count <= kMost; count *= 8) exchange(count);
  count_under_a_lock();
  const int near = ranks_in_numa_node();
  if (rank == 0) printf("%d ranks agree; %d share a NUMA node\n", size, near);
  return MPI_Finalize();
}
