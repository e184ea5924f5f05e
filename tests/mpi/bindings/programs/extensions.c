/* MPICH's extensions, on two ranks. */
#include <mpi.h>
#include <string.h>

#include "check.h"

static int rank;

static void halves(void) {
  unsigned short half = rank == 0 ? 0x3c00 : 0x4000, brain = rank == 0 ? 0x3f80 : 0x4000; /* 1 and 2 */
  MPI_Allreduce(MPI_IN_PLACE, &half, 1, MPIX_C_FLOAT16, MPI_SUM, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &brain, 1, MPIX_BFLOAT16, MPI_SUM, MPI_COMM_WORLD);
  CHECK(half == 0x4200 && brain == 0x4040);
}

static void streams(void) {
  MPIX_Stream both[2], found;
  MPI_Comm comm;
  MPI_Request requests[2];
  int values[2] = {10, 11}, got = 0;
  for (int each = 0; each < 2; ++each) MPIX_Stream_create(MPI_INFO_NULL, &both[each]);
  MPIX_Stream_comm_create(MPI_COMM_WORLD, both[1], &comm);
  MPIX_Comm_get_stream(comm, 0, &found);
  MPIX_Irecv_enqueue(&got, 1, MPI_INT, 1 - rank, 0, comm, &requests[0]);
  MPIX_Isend_enqueue(&rank, 1, MPI_INT, 1 - rank, 0, comm, &requests[1]);
  MPIX_Waitall_enqueue(2, requests, MPI_STATUSES_IGNORE);
  CHECK(found == both[1] && got == 1 - rank);
  MPI_Comm_free(&comm);

  MPIX_Stream_comm_create_multiplex(MPI_COMM_WORLD, 2, both, &comm);
  for (int each = 0; each < 2; ++each) {
    MPIX_Stream_isend(&values[each], 1, MPI_INT, 1 - rank, 0, comm, each, each, &requests[each]);
  }
  for (int each = 1; each >= 0; --each) {
    MPIX_Stream_recv(&got, 1, MPI_INT, 1 - rank, 0, comm, each, each, MPI_STATUS_IGNORE);
    CHECK(got == values[each]);
  }
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  MPI_Comm_free(&comm);
  for (int each = 0; each < 2; ++each) MPIX_Stream_free(&both[each]);
  CHECK(both[0] == MPIX_STREAM_NULL);
}

typedef struct {
  MPI_Request request;
  int polls_left;
} Countdown;

static int query(void* state, MPI_Status* status) { return MPI_SUCCESS; }
static int release(void* state) { return MPI_SUCCESS; }
static int cancel(void* state, int is_complete) { return MPI_SUCCESS; }
static int count_down(void* state, MPI_Status* status) {
  Countdown* countdown = state;
  return --countdown->polls_left == 0 ? MPI_Grequest_complete(countdown->request) : MPI_SUCCESS;
}

static void polled_requests(void) {
  MPIX_Grequest_class countdowns;
  MPIX_Grequest_class_create(query, release, cancel, count_down, NULL, &countdowns);
  for (int way = 0; way < 5; ++way) {
    Countdown countdown = {MPI_REQUEST_NULL, 4};
    int done = 0, index = 0;
    MPIX_Grequest_class_allocate(countdowns, &countdown, &countdown.request);
    MPI_Request request = countdown.request;
    CHECK(!MPIX_Request_is_complete(request));
    if (way == 0) MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (way == 1) MPI_Waitall(1, &request, MPI_STATUSES_IGNORE);
    if (way == 2) MPI_Waitany(1, &request, &index, MPI_STATUS_IGNORE);
    while (way == 3 && !done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    while (way == 4 && !done) MPI_Testall(1, &request, &done, MPI_STATUSES_IGNORE);
    CHECK(request == MPI_REQUEST_NULL && countdown.polls_left == 0);
  }
}

static void refusals(void) {
  char text[MPI_MAX_ERROR_STRING];
  int found = 1, length = 0;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &found);
  CHECK(!found && !MPIX_Query_cuda_support());
  MPI_Error_string(MPIX_Threadcomm_start(MPI_COMM_WORLD), text, &length);
  CHECK(strstr(text, "MPI_ERR_UNSUPPORTED_OPERATION") && strstr(text, "thread communicators"));
  MPI_Error_string(MPI_Reduce_local(&found, &length, 1, MPI_INT, MPIX_EQUAL), text, &length);
  CHECK(strstr(text, "does not provide MPIX_EQUAL") != NULL);
  MPI_Error_class(MPI_Reduce_local(&found, &length, 1, MPI_BYTE, MPI_SUM), &found);
  CHECK(found == MPI_ERR_OP);
}

int main(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  halves();
  streams();
  polled_requests();
  refusals();
  if (rank == 0) printf("%s %d\n", MPICH_VERSION, MPICH_NUMVERSION == MPICH_CALC_VERSION(5, 0, 2, 3, 0));
  return MPI_Finalize();
}
