/* Rank 0 prints through one of Microsoft's C libraries, and then meets its end: printer LIBRARY END */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

enum { kLines = 2000 };

/* Marks itself as the loader's helpers are marked on Windows. */
static DWORD WINAPI pose_as_loader(void* unused) {
  *(USHORT*)((char*)NtCurrentTeb() + 0x17EE) |= 1 << 13;
  Sleep(INFINITE);
  return 0;
}

int main(int argc, char** argv) {
  const HMODULE library = LoadLibraryA(argv[1]);
  const char* end = argv[2];
  int (*put_line)(const char*) = (void*)GetProcAddress(library, "puts");
  int rank = 0;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int i = 0; rank == 0 && i < kLines; ++i) put_line("line");
  if (rank == 0 && strcmp(end, "crash") == 0) *(volatile int*)argv[argc] = 1;
  if (rank == 0 && strcmp(end, "abort") == 0) GetProcAddress(library, "abort")();
  if (rank == 0 && strcmp(end, "MPI_Abort") == 0) MPI_Abort(MPI_COMM_WORLD, 5);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 1 && strcmp(end, "killed") == 0) MPI_Abort(MPI_COMM_WORLD, 6);
  if (strcmp(end, "deadlock") == 0) {
    CreateThread(NULL, 0, pose_as_loader, NULL, 0, NULL);
    MPI_Recv(NULL, 0, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  Sleep(INFINITE);
}
