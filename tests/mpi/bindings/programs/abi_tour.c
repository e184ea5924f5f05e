/* On two ranks, uses each sort of value that the two ABIs spell differently, and what is allowed before MPI_Init. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "check.h"

static int rank;

static void* make_infos(void* unused) {
  for (int round = 0; round < 2000; ++round) {
    MPI_Info info;
    int keys = 0;
    MPI_Info_create(&info);
    MPI_Info_set(info, "key", "value");
    MPI_Info_get_nkeys(info, &keys);
    CHECK(keys == 1);
    MPI_Info_free(&info);
  }
  return unused;
}

static void before_init(void) {
  pthread_t other;
  pthread_create(&other, NULL, make_infos, NULL);
  make_infos(NULL);
  pthread_join(other, NULL);
}

static MPI_T_cvar_handle control(const char* name) {
  int index = 0, count = 0;
  MPI_T_cvar_handle handle;
  CHECK(MPI_T_cvar_get_index(name, &index) == MPI_SUCCESS);
  MPI_T_cvar_handle_alloc(index, NULL, &handle, &count);
  return handle;
}

/* With no budget for eager messages, even a small one is a rendezvous. */
static void setting_took_effect(void) {
  MPI_T_pvar_session session;
  MPI_T_pvar_handle handle;
  unsigned long long sends = 0;
  int index = 0, count = 0;
  char bytes[512] = {0};
  MPI_T_pvar_session_create(&session);
  MPI_T_pvar_get_index("rendezvous_sends", MPI_T_PVAR_CLASS_COUNTER, &index);
  MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count);
  MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
  MPI_Sendrecv_replace(bytes, 512, MPI_BYTE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_T_pvar_read(session, handle, &sends);
  CHECK(sends == 1);
  CHECK(MPI_T_cvar_write(control("eager.budget"), &sends) == MPI_T_ERR_CVAR_SET_NOT_NOW);
}

static void messages(void) {
  MPI_Request requests[2];
  MPI_Status statuses[2];
  MPI_Message message;
  int got = -1, count = 0;
  MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
  MPI_Isend(&rank, 1, MPI_INT, 1 - rank, 42, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests, statuses);
  MPI_Get_count(&statuses[0], MPI_INT, &count);
  CHECK(got == 1 - rank && statuses[0].MPI_SOURCE == got && statuses[0].MPI_TAG == 42 && count == 1);
  CHECK(requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);

  MPI_Mprobe(MPI_PROC_NULL, 0, MPI_COMM_WORLD, &message, statuses);
  CHECK(message == MPI_MESSAGE_NO_PROC && statuses[0].MPI_SOURCE == MPI_PROC_NULL &&
        statuses[0].MPI_TAG == MPI_ANY_TAG);

  void* detached = NULL;
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
  MPI_Bsend(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD);
  MPI_Recv(&got, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Buffer_detach(&detached, &count);
  CHECK(detached == MPI_BUFFER_AUTOMATIC);
}

static void subtract(void* in, void* inout, int* length, MPI_Datatype* type) {
  CHECK(*type == MPI_INT && *length == 1);
  *(int*)inout = *(int*)in - *(int*)inout;
}

static void collectives(void) {
  struct {
    double value;
    int index;
  } best = {rank + 0.5, rank};
  MPI_Allreduce(MPI_IN_PLACE, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC, MPI_COMM_WORLD);
  CHECK(best.value == 1.5 && best.index == 1);

  MPI_Op op;
  int value = 10 - 7 * rank;
  MPI_Op_create(subtract, 0, &op);
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, op, MPI_COMM_WORLD);
  MPI_Op_free(&op);
  CHECK(value == 7 && op == MPI_OP_NULL);

  MPI_Comm inter;
  value = rank == 0 ? 5 : 0;
  MPI_Intercomm_create(MPI_COMM_SELF, 0, MPI_COMM_WORLD, 1 - rank, 0, &inter);
  MPI_Bcast(&value, 1, MPI_INT, rank == 0 ? MPI_ROOT : 0, inter);
  MPI_Comm_free(&inter);
  CHECK(value == 5);
}

static void communicators(void) {
  MPI_Comm comm, copy;
  int answer = 0, flag = 0, key = 0, size = 2, periodic = 0, left = 0, right = 0;
  int* attribute = NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &comm);
  MPI_Comm_compare(comm, MPI_COMM_WORLD, &answer);
  CHECK(answer == MPI_CONGRUENT && MPI_Comm_fromint(MPI_Comm_toint(comm)) == comm);
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_IO, &attribute, &flag);
  CHECK(flag && *attribute == MPI_ANY_SOURCE);

  MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
  MPI_Comm_set_attr(comm, key, &answer);
  MPI_Comm_dup(comm, &copy);
  MPI_Comm_get_attr(copy, key, &attribute, &flag);
  CHECK(flag && attribute == &answer);

  MPI_Cart_create(MPI_COMM_WORLD, 1, &size, &periodic, 0, &comm);
  MPI_Topo_test(comm, &answer);
  MPI_Cart_shift(comm, 0, 1, &left, &right);
  CHECK(answer == MPI_CART && (rank == 0 ? left : right) == MPI_PROC_NULL);

  const int other = 1 - rank;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &other, MPI_UNWEIGHTED, 1, &other, MPI_UNWEIGHTED, MPI_INFO_NULL, 0,
                                 &comm);
  MPI_Dist_graph_neighbors_count(comm, &left, &right, &flag);
  CHECK(left == 1 && right == 1 && !flag);
}

static void datatypes(void) {
  MPI_Datatype type, old;
  int integers[8], counts[3], combiner = 0;
  const int size = 8, distribution = MPI_DISTRIBUTE_CYCLIC, block = MPI_DISTRIBUTE_DFLT_DARG, ranks = 2;
  MPI_Type_create_darray(2, rank, 1, &size, &distribution, &block, &ranks, MPI_ORDER_FORTRAN, MPI_FLOAT, &type);
  MPI_Type_get_envelope(type, &counts[0], &counts[1], &counts[2], &combiner);
  MPI_Type_get_contents(type, 8, 0, 1, integers, NULL, &old);
  CHECK(combiner == MPI_COMBINER_DARRAY && old == MPI_FLOAT);
  CHECK(integers[4] == distribution && integers[5] == block && integers[7] == MPI_ORDER_FORTRAN);
}

static void windows(void) {
  MPI_Win win;
  int *base = NULL, *attribute = NULL, flag = 0;
  MPI_Win_allocate(sizeof(int), sizeof(int), MPI_INFO_NULL, MPI_COMM_WORLD, &base, &win);
  MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR, &attribute, &flag);
  CHECK(flag && *attribute == MPI_WIN_FLAVOR_ALLOCATE);
  MPI_Win_get_attr(win, MPI_WIN_MODEL, &attribute, &flag);
  CHECK(flag && *attribute == MPI_WIN_UNIFIED);
  MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
  MPI_Accumulate(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, MPI_REPLACE, win);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
  MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, win);
  CHECK(*base == 1 - rank);
  MPI_Win_unlock(rank, win);
  MPI_Win_free(&win);
}

static void files(void) {
  MPI_File file;
  MPI_Offset end = 0;
  int error_class = 0;
  MPI_Error_class(MPI_File_open(MPI_COMM_WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), &error_class);
  CHECK(error_class == MPI_ERR_NO_SUCH_FILE && file == MPI_FILE_NULL);
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                &file);
  MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_seek(file, 0, MPI_SEEK_END);
  MPI_File_get_position(file, &end);
  CHECK(end == 2 * sizeof(int));
  MPI_File_close(&file);
}

static int heard;

static void hear(MPI_Comm* comm, int* code, ...) {
  CHECK(*comm == MPI_COMM_SELF);
  MPI_Error_class(*code, &heard);
}

static void errors(void) {
  MPI_Errhandler handler;
  MPI_Info info;
  MPI_Comm_create_errhandler(hear, &handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
  MPI_Bcast(&heard, 1, MPI_INT, 3, MPI_COMM_SELF);
  CHECK(heard == MPI_ERR_ROOT);
  MPI_Abi_get_fortran_info(&info);
  MPI_Abi_set_fortran_info(info);
  CHECK(heard == MPI_ERR_ABI);
}

int main(void) {
  const unsigned long long none = 0;
  int provided = 0, major = 0, minor = 0, length = 0;
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  before_init();
  MPI_T_init_thread(MPI_THREAD_SINGLE, &provided);
  CHECK(MPI_T_cvar_write(control("eager.budget"), &none) == MPI_SUCCESS);
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
  CHECK(provided == MPI_THREAD_SERIALIZED);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  setting_took_effect();
  messages();
  collectives();
  communicators();
  datatypes();
  windows();
  files();
  errors();
  MPI_Finalize();
  MPI_T_finalize();
  MPI_Abi_get_version(&major, &minor);
  MPI_Get_library_version(version, &length);
  if (rank == 0) printf("%.*s, ABI %d.%d\n", (int)strcspn(version, " "), version, major, minor);
  return 0;
}
