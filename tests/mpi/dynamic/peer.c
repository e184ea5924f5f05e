/* The other job in the tests of dynamic processes. Its first argument is its role. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kTextBytes = 512, kLargeCount = 1 << 18 };

static int rank;
static int large[kLargeCount];

static void say(const char* what, int number) {
  if (rank == 0) printf("%s %d\n", what, number);
  fflush(stdout);
}

/* Each group learns the size of the other, and a large message passes each way. */
static int talk(MPI_Comm inter) {
  const int one = 1;
  int others = 0;
  MPI_Allreduce(&one, &others, 1, MPI_INT, MPI_SUM, inter);
  if (rank == 0) MPI_Sendrecv_replace(large, kLargeCount, MPI_INT, 0, 0, 0, 0, inter, MPI_STATUS_IGNORE);
  MPI_Comm_disconnect(&inter);
  return others;
}

static MPI_Comm spawn(const char* program, const char* role) {
  char* arguments[] = {(char*)role, NULL};
  MPI_Comm children = MPI_COMM_NULL;
  MPI_Comm_spawn(program, arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
  return children;
}

static void describe(MPI_Comm parent, int argc, char** argv) {
  int* section = NULL;
  int is_there = 0;
  MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &section, &is_there);
  char text[kTextBytes];
  int length = snprintf(text, sizeof text, "%d", *section);
  for (int i = 2; i < argc; ++i) length += snprintf(text + length, sizeof text - (size_t)length, "[%s]", argv[i]);
  MPI_Gather(text, kTextBytes, MPI_CHAR, NULL, 0, MPI_CHAR, 0, parent);
  MPI_Comm_disconnect(&parent);
  MPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) MPI_Abort(MPI_COMM_WORLD, 1);
}

static void serve(int connections) {
  char port[MPI_MAX_PORT_NAME] = "";
  if (rank == 0) {
    MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Publish_name("ocean", MPI_INFO_NULL, port);
    printf("%s\n", port);
    fflush(stdout);
  }
  for (; connections > 0; --connections) {
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
    say("clients", talk(inter));
  }
}

static MPI_Comm connect_to(const char* given_port) {
  char port[MPI_MAX_PORT_NAME] = "";
  if (given_port == NULL) MPI_Lookup_name("ocean", MPI_INFO_NULL, port);
  MPI_Comm inter = MPI_COMM_NULL;
  MPI_Comm_connect(given_port != NULL ? given_port : port, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
  return inter;
}

static void call(const char* given_port, double dawdling_seconds) {
  MPI_Comm inter = connect_to(given_port);
  const double end = MPI_Wtime() + dawdling_seconds;
  while (MPI_Wtime() < end) ++large[0];
  say("servers", talk(inter));
}

static void wait_for_ever(MPI_Comm comm) { MPI_Recv(NULL, 0, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE); }

int main(int argc, char** argv) {
  const char* role = argv[1];
  if (strcmp(role, "no-mpi") == 0) return 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);

  if (strcmp(role, "describe") == 0) describe(other, argc, argv);
  if (strcmp(role, "talk") == 0) talk(other);
  if (strcmp(role, "leave") == 0 && rank == 0) MPI_Send(&argc, 1, MPI_INT, 0, 0, other);
  if (strcmp(role, "abort") == 0) MPI_Abort(MPI_COMM_WORLD, 7);
  if (strcmp(role, "wait") == 0) wait_for_ever(other);
  if (strcmp(role, "spawn") == 0) say("children", talk(spawn(argv[2], argv[3])));
  if (strcmp(role, "serve") == 0) serve((int)strtol(argv[2], NULL, 10));
  if (strcmp(role, "call") == 0) call(argv[2], 0);
  if (strcmp(role, "call-and-dawdle") == 0) call(argv[2], 2);
  if (strcmp(role, "call-and-wait") == 0) {
    other = connect_to(argv[2]);
    say("connected", 1);
    wait_for_ever(other);
  }
  if (strcmp(role, "call-and-leave") == 0) connect_to(argv[2]);
  if (strcmp(role, "join") == 0) {
    MPI_Comm_join((int)strtol(argv[2], NULL, 10), &other);
    say("joined", talk(other));
  }
  MPI_Finalize();
  return 0;
}
