/* A server that outlives its clients, and those clients.
 *
 *   survive HOW      serves one client that is killed, waiting for it as HOW says, and then a good one
 *   abandon FILE     the same, but rank 0 frees the communicator, and makes FILE, before the others start a collective
 *   outlive COUNT    serves so many good clients, and prints by how much its heap grew for each of the later half
 *   victim PORT      connects, merges if there is a further argument, and waits to be killed
 *   visitor PORT     connects, and leaves in good order */
#include <malloc.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The successor of mallinfo needs glibc 2.33. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

enum { kLarge = 4 << 20 };

static char port[MPI_MAX_PORT_NAME];
static char data[kLarge];
static int rank;

static void open_port(void) {
  if (rank != 0) return;
  MPI_Open_port(MPI_INFO_NULL, port);
  printf("%s\n", port);
}

static MPI_Comm accept_client(void) {
  MPI_Comm client = MPI_COMM_NULL;
  MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &client);
  return client;
}

static void meet_and_part(MPI_Comm other) {
  MPI_Barrier(other);
  MPI_Comm_disconnect(&other);
}

static int wait_for_victim(const char* how, MPI_Comm victim) {
  if (strcmp(how, "send") == 0) return MPI_Send(data, kLarge, MPI_BYTE, 0, 0, victim);
  if (strcmp(how, "receive") == 0) return MPI_Recv(data, 1, MPI_BYTE, MPI_ANY_SOURCE, 0, victim, MPI_STATUS_IGNORE);
  if (strcmp(how, "probe") == 0) return MPI_Probe(0, 0, victim, MPI_STATUS_IGNORE);
  if (strcmp(how, "buffered") == 0) {
    static char room[kLarge + MPI_BSEND_OVERHEAD];
    void* detached = NULL;
    int size = 0;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(data, kLarge, MPI_BYTE, 0, 0, victim);
    MPI_Buffer_detach(&detached, &size);
    return MPI_Barrier(victim);
  }
  if (strcmp(how, "barrier") == 0) return MPI_Barrier(victim);
  MPI_Request request = MPI_REQUEST_NULL;
  int code = MPI_Irecv(data, 1, MPI_BYTE, 0, 0, victim, &request);
  for (int is_over = 0; code == MPI_SUCCESS && !is_over;) code = MPI_Test(&request, &is_over, MPI_STATUS_IGNORE);
  return code;
}

static void report(const char* what, int code) {
  int error_class = MPI_SUCCESS;
  MPI_Error_class(code, &error_class);
  printf("%s: %s\n", what, error_class == MPI_ERR_PROC_ABORTED ? "aborted" : "something else");
}

static void survive(const char* how) {
  open_port();
  MPI_Comm victim = accept_client();
  MPI_Comm_set_errhandler(victim, MPI_ERRORS_RETURN);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) printf("ready\n");
  report("wait", wait_for_victim(how, victim));
  report("later collective", MPI_Barrier(victim));
  MPI_Comm_free(&victim);
  meet_and_part(accept_client());
}

/* The other ranks have not heard of the loss when they send rank 0 a large message. */
static void abandon(const char* file) {
  open_port();
  MPI_Comm victim = accept_client();
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Comm_set_errhandler(victim, MPI_ERRORS_RETURN);
  MPI_Intercomm_merge(victim, 0, &all);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) {
    printf("ready\n");
    report("wait", wait_for_victim("receive", victim));
  } else {
    while (access(file, F_OK) != 0) usleep(1000);
    MPI_Gatherv(data, kLarge, MPI_BYTE, NULL, NULL, NULL, MPI_BYTE, 0, all);
  }
  MPI_Comm_free(&all);
  MPI_Comm_free(&victim);
  if (rank == 0) fclose(fopen(file, "w"));
  meet_and_part(accept_client());
}

static void outlive(int clients) {
  open_port();
  long long halfway = 0;
  for (int client = 0; client < clients; ++client) {
    if (client == clients / 2) halfway = mallinfo().uordblks;
    meet_and_part(accept_client());
  }
  printf("%lld\n", (mallinfo().uordblks - halfway) / (clients / 2));
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  setvbuf(stdout, NULL, _IOLBF, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "survive") == 0) {
    survive(argv[2]);
  } else if (strcmp(argv[1], "abandon") == 0) {
    abandon(argv[2]);
  } else if (strcmp(argv[1], "outlive") == 0) {
    outlive(atoi(argv[2]));
  } else {
    MPI_Comm server = MPI_COMM_NULL;
    MPI_Comm_connect(argv[2], MPI_INFO_NULL, 0, MPI_COMM_WORLD, &server);
    MPI_Comm all = MPI_COMM_NULL;
    if (argc > 3) MPI_Intercomm_merge(server, 1, &all);
    if (strcmp(argv[1], "victim") == 0) pause();
    meet_and_part(server);
  }
  return MPI_Finalize();
}
