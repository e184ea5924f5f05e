/* Reductions on the datatypes whose handles or sizes are Microsoft's own. It needs no C library. */
#include <mpi.h>
#include <stdint.h>

int _fltused; /* Microsoft's ABI asks its C library for this. */

#define CHECK(condition) \
  if (!(condition)) MPI_Abort(MPI_COMM_WORLD, __LINE__)

/* Rank 0 gives -1, which is the least of a signed type and the greatest of an unsigned one. */
#define CHECK_TYPE(Type, handle)                                         \
  {                                                                      \
    Type values[2] = {rank == 0 ? (Type)-1 : (Type)1, 7};                \
    MPI_Type_size(handle, &size);                                        \
    CHECK(size == sizeof(Type));                                         \
    MPI_Allreduce(MPI_IN_PLACE, values, 1, handle, MPI_MAX, world);      \
    CHECK(values[0] == ((Type)-1 > 1 ? (Type)-1 : 1) && values[1] == 7); \
  }

static void check_long_doubles(int rank) {
  struct {
    long double value;
    int index;
  } pairs[2] = {{rank, rank}, {-rank, rank}};
  long double numbers[3] = {rank, 1, 7};
  unsigned char external[16];
  MPI_Aint position = 0;
  MPI_Allreduce(MPI_IN_PLACE, pairs, 2, MPI_LONG_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  CHECK(pairs[0].value == 1 && pairs[0].index == 1 && pairs[1].value == 0 && pairs[1].index == 0);
  /* i (1 + i) */
  MPI_Allreduce(MPI_IN_PLACE, numbers, 1, MPI_C_LONG_DOUBLE_COMPLEX, MPI_PROD, MPI_COMM_WORLD);
  CHECK(numbers[0] == -1 && numbers[1] == 1 && numbers[2] == 7);
  MPI_Pack_external("external32", numbers, 1, MPI_LONG_DOUBLE, external, sizeof external, &position);
  CHECK(position == 16 && external[0] == 0xbf && external[1] == 0xff);
  position = 0;
  MPI_Unpack_external("external32", external, sizeof external, &position, &numbers[1], 1, MPI_LONG_DOUBLE);
  CHECK(numbers[1] == -1 && numbers[2] == 7);
}

static void check_handle_comes_back(MPI_Datatype given) {
  MPI_Datatype copy, found;
  MPI_Type_dup(given, &copy);
  MPI_Type_get_contents(copy, 0, 0, 1, 0, 0, &found);
  CHECK(found == given);
  MPI_Type_free(&copy);
}

int start(void) {
  const MPI_Comm world = MPI_COMM_WORLD;
  int rank, size;
  MPI_Init(0, 0);
  MPI_Comm_rank(world, &rank);
  CHECK_TYPE(int8_t, MPI_INT8_T)
  CHECK_TYPE(int16_t, MPI_INT16_T)
  CHECK_TYPE(int32_t, MPI_INT32_T)
  CHECK_TYPE(int64_t, MPI_INT64_T)
  CHECK_TYPE(uint8_t, MPI_UINT8_T)
  CHECK_TYPE(uint16_t, MPI_UINT16_T)
  CHECK_TYPE(uint32_t, MPI_UINT32_T)
  CHECK_TYPE(uint64_t, MPI_UINT64_T)
  CHECK_TYPE(long, MPI_LONG)
  CHECK_TYPE(unsigned long, MPI_UNSIGNED_LONG)
  CHECK_TYPE(MPI_Aint, MPI_AINT)
  CHECK_TYPE(MPI_Offset, MPI_OFFSET)
  CHECK_TYPE(MPI_Count, MPI_COUNT)
  CHECK_TYPE(long double, MPI_LONG_DOUBLE)
  check_long_doubles(rank);
  check_handle_comes_back(MPI_C_COMPLEX);
  check_handle_comes_back(MPI_C_FLOAT_COMPLEX);
  check_handle_comes_back(MPI_DOUBLE);
  check_handle_comes_back(MPI_LONG_DOUBLE);
  MPI_Barrier(world);
  return MPI_Abort(world, 200);
}

#ifndef _MSC_VER
int main(void) { return start(); }
#endif
