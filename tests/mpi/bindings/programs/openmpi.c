/* On two ranks, uses what is peculiar to Open MPI's binary interface. */
#include <mpi.h>
/* After mpi.h, which it needs. */
#include <mpi-ext.h>
#include <string.h>

#include "check.h"

#if OMPI_MAJOR_VERSION >= 5
#define MPIX_Allreduce_init MPI_Allreduce_init
#endif

static int rank;
static MPI_Comm static_world = MPI_COMM_WORLD;

static void handles(void) {
  MPI_Comm comm;
  MPI_Datatype pair, inner;
  MPI_Errhandler handler;
  int count = 0;
  CHECK(MPI_Comm_c2f(static_world) == 0 && MPI_Comm_f2c(2) == MPI_COMM_NULL && MPI_Type_f2c(39) == MPI_INT);
  MPI_Comm_dup(static_world, &comm);
  CHECK(MPI_Comm_c2f(comm) > 2 && MPI_Comm_f2c(MPI_Comm_c2f(comm)) == comm);
  MPI_Comm_get_errhandler(comm, &handler);
  CHECK(handler == MPI_ERRORS_ARE_FATAL);
  MPI_Comm_free(&comm);
  CHECK(comm == MPI_COMM_NULL);
  MPI_Type_contiguous(2, MPI_DOUBLE, &pair);
  MPI_Type_get_contents(pair, 1, 0, 1, &count, NULL, &inner);
  CHECK(count == 2 && inner == MPI_DOUBLE);
  MPI_Type_free(&pair);
  MPI_Comm_split_type(static_world, OMPI_COMM_TYPE_HOST, 0, MPI_INFO_NULL, &comm);
  MPI_Comm_size(comm, &count);
  CHECK(count == 2);
  MPI_Comm_free(&comm);
}

static void messages(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Message message;
  int got[3] = {0}, count = 0;
  MPI_Irecv(got, 3, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&rank, 1, MPI_INT, 1 - rank, 7, MPI_COMM_WORLD, &requests[1]);
  requests[1] = MPI_Request_f2c(MPI_Request_c2f(requests[1]));
  MPI_Waitall(2, requests, statuses);
  MPI_Get_count(statuses, MPI_INT, &count);
  CHECK(got[0] == 1 - rank && count == 1 && statuses[0].MPI_SOURCE == 1 - rank && statuses[0].MPI_TAG == 7);
  CHECK(statuses[0]._ucount == sizeof(int) && !statuses[0]._cancelled);
  CHECK(requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL);
  MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, statuses);
  CHECK(message == MPI_MESSAGE_NO_PROC && statuses[0].MPI_SOURCE == MPI_PROC_NULL);
}

static void reductions(void) {
  unsigned char byte = rank == 0 ? 200 : 100;
  char letter = (char)('a' + rank);
  int sum = rank + 1;
  MPI_Request request;
  MPI_Allreduce(MPI_IN_PLACE, &byte, 1, MPI_BYTE, MPI_MAX, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, &letter, 1, MPI_CHAR, MPI_MIN, MPI_COMM_WORLD);
  CHECK(byte == 200 && letter == 'a');
  MPIX_Allreduce_init(MPI_IN_PLACE, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
  CHECK(sum == 3 && MPIX_Query_cuda_support() == 0);
}

static void attributes_and_hints(void) {
  int key = 0, found = 0, keys = 0;
  void* value = NULL;
  MPI_Comm comm;
  MPI_Info info;
  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, &rank);
  MPI_Comm_dup(MPI_COMM_SELF, &comm);
  MPI_Comm_get_attr(comm, key, &value, &found);
  CHECK(found && value == &rank);
  MPI_Comm_get_info(comm, &info);
  MPI_Info_get_nkeys(info, &keys);
  while (keys-- > 0) {
    char name[MPI_MAX_INFO_KEY + 1];
    name[MPI_MAX_INFO_KEY] = '!';
    MPI_Info_get_nthkey(info, keys, name);
    MPI_Info_get_valuelen(info, name, &key, &found);
    CHECK(found && name[MPI_MAX_INFO_KEY] == '!');
  }
}

/* Open MPI's codes are the classes themselves, and its programs compare them so. */
static void errors(void) {
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  CHECK(MPI_Send(&rank, 1, MPI_INT, 9, 0, MPI_COMM_WORLD) == MPI_ERR_RANK);
  MPI_Error_string(MPI_ERR_RANK, text, &length);
  CHECK(strstr(text, "dest is 9") != NULL);
  CHECK(MPI_Barrier(NULL) == MPI_ERR_COMM && MPI_Barrier((MPI_Comm)MPI_INT) == MPI_ERR_COMM);
  CHECK(MPI_Barrier(MPI_Comm_f2c(-1)) == MPI_ERR_COMM && MPI_Barrier(MPI_Comm_f2c(40)) == MPI_ERR_COMM);
}

int main(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int length = 0;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  handles();
  messages();
  reductions();
  attributes_and_hints();
  errors();
  MPI_Finalize();
  MPI_Get_library_version(version, &length);
  if (rank == 0) puts(version);
  return 0;
}
