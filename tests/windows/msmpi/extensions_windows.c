/* What only Microsoft MPI has, as one rank sees it. */
#define WIN32_LEAN_AND_MEAN
#include <mpi.h>
#include <string.h>
#include <windows.h>

#include "../../mpi/bindings/programs/check.h"

static int seen_tag;
static void note_tag(MPI_Status* status) { seen_tag = status->MPI_TAG; }

static void check_apc(void) {
  MPI_Request request;
  MPI_Status status;
  MPI_Irecv(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, MPI_COMM_SELF, &request);
  MSMPI_Request_set_apc(request, note_tag, &status);
  CHECK(SleepEx(0, TRUE) == 0);
  MPI_Send(NULL, 0, MPI_INT, 0, 5, MPI_COMM_SELF);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(SleepEx(0, TRUE) == WAIT_IO_COMPLETION && seen_tag == 5);
}

static DWORD WINAPI send_under_lock(void* unused) {
  MSMPI_Lock_queue place;
  (void)unused;
  Sleep(100); /* The test holds either way, but the interruption is what it is for. */
  MSMPI_Queuelock_acquire(&place);
  MPI_Send(NULL, 0, MPI_INT, 0, 6, MPI_COMM_SELF);
  MSMPI_Queuelock_release(&place);
  return 0;
}

static void check_interruption(void) {
  MSMPI_Lock_queue place;
  MPI_Request request;
  MPI_Status status;
  int count, index;
  MSMPI_Queuelock_acquire(&place);
  MPI_Irecv(NULL, 0, MPI_INT, 0, 6, MPI_COMM_SELF, &request);
  const HANDLE thread = CreateThread(NULL, 0, send_under_lock, NULL, 0, NULL);
  MSMPI_Waitsome_interruptible(1, &request, &count, &index, &status);
  CHECK(count == 0);
  MSMPI_Queuelock_release(&place);
  MSMPI_Queuelock_acquire(&place);
  MSMPI_Waitsome_interruptible(1, &request, &count, &index, &status);
  CHECK(count == 1 && index == 0 && status.MPI_TAG == 6);
  MSMPI_Queuelock_release(&place);
  WaitForSingleObject(thread, INFINITE);
}

static void check_hidden_file(void) {
  const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR | MSMPI_MODE_HIDDEN;
  MPI_File file;
  CHECK(MPI_File_open(MPI_COMM_SELF, "hidden", mode, MPI_INFO_NULL, &file) == MPI_SUCCESS);
  MPI_File_close(&file);
  CHECK(GetFileAttributesA("hidden") & FILE_ATTRIBUTE_HIDDEN);
}

/* No header declares these. */
void MPIR_Keyval_set_proxy(int key, void* copy, void* erase);
void MPIR_Grequest_set_proxy(MPI_Request request, void* query, void* release, void* cancel);

static int proxy_calls;
static int never_called(void) { return MPI_ERR_OTHER; }
static int count_call(void* callback) {
  proxy_calls += callback == (void*)never_called;
  return MPI_SUCCESS;
}

static void check_proxies(void) {
  void* const callback = never_called;
  MPI_Comm copy;
  MPI_Request request;
  int key;
  MPI_Comm_create_keyval(callback, callback, &key, NULL);
  MPIR_Keyval_set_proxy(key, count_call, count_call);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
  MPI_Comm_dup(MPI_COMM_SELF, &copy);
  MPI_Comm_free(&copy);
  MPI_Comm_delete_attr(MPI_COMM_SELF, key);
  CHECK(proxy_calls == 2);
  MPI_Grequest_start(callback, callback, callback, NULL, &request);
  MPIR_Grequest_set_proxy(request, count_call, count_call, count_call);
  MPI_Cancel(&request);
  MPI_Grequest_complete(request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  CHECK(proxy_calls == 5);
}

/* As Intel's compiler calls: with the DLL's common blocks, and with lengths of four bytes. */
void mpi_allreduce__(void* from, void* to, const int* count, const int* type, const int* op, const int* comm,
                     int* code);
void mpi_comm_set_name__(const int* comm, const char* name, int* code, long long length);

static void check_fortran_entries(void) {
  const HMODULE library = GetModuleHandleA("msmpi.dll");
  int* const first = (void*)GetProcAddress(library, "MPIPRIV1");
  const int one = 1, type = MPI_INTEGER, op = MPI_SUM, self = MPI_COMM_SELF;
  char name[MPI_MAX_OBJECT_NAME];
  int value = 9, code;
  CHECK(MPI_F_STATUS_IGNORE == first + 2);
  CHECK(MPI_F_STATUSES_IGNORE == (void*)GetProcAddress(library, "MPIPRIV2"));
  mpi_allreduce__(first + 1, &value, &one, &type, &op, &self, &code);
  CHECK(value == 9);
  mpi_comm_set_name__(&self, "alone", &code, 0x7777777700000004);
  MPI_Comm_get_name(self, name, &value);
  CHECK(strcmp(name, "alon") == 0);
}

int main(void) {
  char version[MPI_MAX_LIBRARY_VERSION_STRING];
  int number;
  MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &number);
  CHECK(MSMPI_Get_version() == MSMPI_VER && MPI_BSEND_OVERHEAD == 95);
  check_apc();
  check_interruption();
  check_hidden_file();
  check_proxies();
  check_fortran_entries();
  MPI_Get_library_version(version, &number);
  puts(version);
  return MPI_Finalize();
}
