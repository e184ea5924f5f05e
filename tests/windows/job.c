/* The ranks of the tests under Wine, for both Windows and Linux: job WHAT [ARGUMENT] */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#define SYSTEM "Windows"
#else
#define SYSTEM "Linux"
#endif

enum { kLarge = 1 << 19, kMostRanks = 16 };

static int rank;
static int size;

static void require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "rank %d: wrong %s\n", rank, what);
  MPI_Abort(MPI_COMM_WORLD, 9);
}

static void pass_around(int count) {
  static double out[kLarge];
  static double in[kLarge];
  const int left = (rank + size - 1) % size;
  for (int i = 0; i < count; ++i) out[i] = rank * 1e6 + i;
  MPI_Sendrecv(out, count, MPI_DOUBLE, (rank + 1) % size, 0, in, count, MPI_DOUBLE, left, 0, MPI_COMM_WORLD,
               MPI_STATUS_IGNORE);
  for (int i = 0; i < count; ++i) require(in[i] == left * 1e6 + i, "message");
}

static void compute(void) {
  for (int count = 1; count <= kLarge; count *= 8) pass_around(count);
  int64_t out[kMostRanks];
  int64_t in[kMostRanks];
  for (int i = 0; i < size; ++i) out[i] = ((int64_t)rank << 40) + i;
  MPI_Alltoall(out, 1, MPI_INT64_T, in, 1, MPI_INT64_T, MPI_COMM_WORLD);
  for (int i = 0; i < size; ++i) require(in[i] == ((int64_t)i << 40) + rank, "all-to-all");
  int sum = rank + 1;
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  printf("rank %d of %d on " SYSTEM ": sum %d\n", rank, size, sum);
}

static void send_long(void) {
  long number = 7;
  int class = MPI_SUCCESS;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Error_class(MPI_Bcast(&number, 1, MPI_LONG, 0, MPI_COMM_WORLD), &class);
  puts(class == MPI_ERR_TYPE ? "refused" : "sent");
}

static void write_file(const char* name) {
  MPI_File file = MPI_FILE_NULL;
  const char digit = (char)('0' + rank);
  require(MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS,
          "file");
  MPI_File_write_at_all(file, rank, &digit, 1, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void read_file(const char* name) {
  MPI_File file = MPI_FILE_NULL;
  if (rank == 1) puts("opening");
  require(MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_RDONLY, MPI_INFO_NULL, &file) == MPI_SUCCESS, "file");
  MPI_File_close(&file);
}

static void spawn(const char* program) {
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  const int is_parent = other == MPI_COMM_NULL;
  char* arguments[] = {"spawn", NULL};
  if (is_parent) MPI_Comm_spawn(program, arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
  const int mine = rank + 1;
  int theirs = 0;
  MPI_Allreduce(&mine, &theirs, 1, MPI_INT, MPI_SUM, other);
  if (is_parent) printf("the children's sum is %d\n", theirs);
  MPI_Comm_disconnect(&other);
}

/* Polling, unlike waiting, is never taken for a deadlock. */
static void linger(void) {
  for (int found = 0; !found;) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const char* what = argv[1];
  if (strcmp(what, "compute") == 0) compute();
  if (strcmp(what, "long") == 0) send_long();
  if (strcmp(what, "write") == 0) write_file("результат.txt");
  if (strcmp(what, "read") == 0) read_file(argv[2]);
  if (strcmp(what, "spawn") == 0) spawn(argv[0]);
  if (strcmp(what, "deadlock") == 0)
    MPI_Recv(NULL, 0, MPI_INT, (rank + 1) % size, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (strcmp(what, "linger") == 0 || strcmp(what, "crash") == 0 || strcmp(what, "abort") == 0) {
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) puts("ready");
    if (rank == 1 && strcmp(what, "crash") == 0) *(volatile int*)argv[argc] = 1;
    if (rank == 1 && strcmp(what, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 42);
    linger();
  }
  return MPI_Finalize();
}
