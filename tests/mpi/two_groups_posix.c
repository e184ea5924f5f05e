/* Two groups make intercommunicators, and one of them loses a process that the other has no communicator with.
 * The first group is ranks 0 and 1 of a server. The second is ranks 2 and 3, and a victim of another job.
 *
 *   serve WHEN                 the server, of four ranks; it prints its port
 *   PORT WHEN [MICROSECONDS]   the victim
 *
 * WHEN is `before`, or `create` or `connect`: the victim then dies so long into a loop of those calls. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { kSecondLeader = 2, kVictim = 4, kTag = 7 };

static char port[MPI_MAX_PORT_NAME];
static int rank;
static int other_leader;
static MPI_Comm own = MPI_COMM_NULL;
static MPI_Group own_group;
static MPI_Group world_group;

static void expect_at(int line, int is_so) {
  if (is_so) return;
  fprintf(stderr, "rank %d fails at line %d\n", rank, line);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

static int is_loss(int code) {
  int error_class = MPI_SUCCESS;
  MPI_Error_class(code, &error_class);
  return error_class == MPI_ERR_PROC_ABORTED;
}

#define EXPECT(condition) expect_at(__LINE__, condition)
#define SUCCEEDS(call) EXPECT((call) == MPI_SUCCESS)

static int is_in_first_group(void) { return rank < kSecondLeader; }

static void open_port(int owner) {
  if (rank == owner) MPI_Open_port(MPI_INFO_NULL, port);
  MPI_Bcast(port, sizeof port, MPI_CHAR, owner, MPI_COMM_WORLD);
}

/* The first group gets no link to the victim, and so cannot notice its death. Only the victim has a `server`. */
static void form_groups(const char* server) {
  MPI_Comm inter = MPI_COMM_NULL;
  if (server != NULL) {
    rank = kVictim;
    MPI_Comm_connect(server, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &inter);
  } else {
    open_port(kSecondLeader);
    if (rank == 0) printf("%s\n", port);
    MPI_Comm_split(MPI_COMM_WORLD, is_in_first_group(), rank, &own);
    if (!is_in_first_group()) MPI_Comm_accept(port, MPI_INFO_NULL, 0, own, &inter);
    open_port(0);
  }
  if (inter != MPI_COMM_NULL) {
    MPI_Intercomm_merge(inter, rank == kVictim, &own);
    MPI_Comm_disconnect(&inter);
  }
  MPI_Comm_set_errhandler(own, MPI_ERRORS_RETURN);
  other_leader = is_in_first_group() ? kSecondLeader : 0;
  MPI_Comm_group(own, &own_group);
  MPI_Comm_group(MPI_COMM_WORLD, &world_group);
}

static int create(MPI_Comm group, MPI_Comm* inter) {
  return MPI_Intercomm_create(group, 0, MPI_COMM_WORLD, other_leader, kTag, inter);
}

static int create_from_groups(MPI_Group group, MPI_Comm* inter) {
  return MPI_Intercomm_create_from_groups(group, 0, world_group, other_leader, "tag", MPI_INFO_NULL, MPI_ERRORS_RETURN,
                                          inter);
}

static void check_and_free(MPI_Comm inter) {
  int sum = 0;
  SUCCEEDS(MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, inter));
  EXPECT(sum == (is_in_first_group() ? 2 + 3 : 0 + 1));
  MPI_Comm_free(&inter);
}

/* Under the same tags, so that any message that a failed call has left behind would be taken. */
static void go_on_without_victim(void) {
  const int members[] = {rank / 2 * 2, rank / 2 * 2 + 1};
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_incl(world_group, 2, members, &group);
  MPI_Comm survivors = MPI_COMM_NULL;
  MPI_Comm inter = MPI_COMM_NULL;
  SUCCEEDS(MPI_Comm_create_group(own, group, kTag, &survivors));
  SUCCEEDS(create(survivors, &inter));
  check_and_free(inter);
  SUCCEEDS(create_from_groups(group, &inter));
  check_and_free(inter);
  MPI_Comm_free(&survivors);
  MPI_Group_free(&group);
}

static void meet_after_death(void) {
  /* The first group's context for `healthy` is the one that the second has for `broken`. */
  MPI_Comm shift = MPI_COMM_NULL;
  MPI_Comm healthy = MPI_COMM_NULL;
  MPI_Comm broken = MPI_COMM_NULL;
  for (int count = 0; is_in_first_group() && count < 3; ++count) MPI_Comm_dup(MPI_COMM_SELF, &shift);
  MPI_Comm_dup(MPI_COMM_WORLD, &healthy);
  if (!is_in_first_group()) SUCCEEDS(MPI_Comm_dup(own, &broken));

  MPI_Comm made = MPI_COMM_NULL;
  if (rank == kVictim) MPI_Recv(NULL, 0, MPI_BYTE, 0, 0, own, MPI_STATUS_IGNORE);
  if (rank == kVictim) raise(SIGKILL);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == kSecondLeader) MPI_Send(NULL, 0, MPI_BYTE, kVictim - kSecondLeader, 0, own);

  EXPECT(is_loss(create(own, &made)));
  EXPECT(is_loss(create_from_groups(own_group, &made)));
  SUCCEEDS(MPI_Barrier(healthy));
  if (is_in_first_group()) return;
  EXPECT(is_loss(MPI_Comm_create_group(own, own_group, kTag, &made)));
  EXPECT(is_loss(MPI_Comm_connect(port, MPI_INFO_NULL, 0, own, &made)));
}

/* The first group is not told of a client that fails before it has come, and so gives up by itself. */
static int connect_groups(MPI_Comm* inter) {
  if (!is_in_first_group()) return MPI_Comm_connect(port, MPI_INFO_NULL, 0, own, inter);
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "timeout", "2");
  const int code = MPI_Comm_accept(port, info, 0, own, inter);
  MPI_Info_free(&info);
  if (code != MPI_SUCCESS && rank == 0) MPI_Close_port(port);
  return code;
}

static void die_after(long microseconds) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  const struct itimerspec when = {.it_value = {microseconds / 1000000, microseconds % 1000000 * 1000}};
  timer_t timer = NULL;
  EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0 && timer_settime(timer, 0, &when, NULL) == 0);
}

/* A call may fail in some ranks only. The others must then fail in the next, on what they have made. */
static void meet_until_death(int connects, const char* microseconds) {
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Barrier(own);
  if (rank == kVictim) die_after(atol(microseconds));
  for (int has_failed = 0; !has_failed;) {
    MPI_Comm inter = MPI_COMM_NULL;
    MPI_Comm merged = MPI_COMM_NULL;
    int code = connects ? connect_groups(&inter) : create(own, &inter);
    if (code == MPI_SUCCESS) code = MPI_Barrier(inter);
    if (code == MPI_SUCCESS) code = MPI_Intercomm_merge(inter, 0, &merged);
    if (code == MPI_SUCCESS) code = MPI_Barrier(merged);
    EXPECT(code == MPI_SUCCESS || is_loss(code) || connects);
    has_failed = code != MPI_SUCCESS;
    MPI_Allreduce(MPI_IN_PLACE, &has_failed, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    if (merged != MPI_COMM_NULL) MPI_Comm_free(&merged);
    if (inter != MPI_COMM_NULL) MPI_Comm_free(&inter);
  }
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  setvbuf(stdout, NULL, _IOLBF, 0);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  const int is_victim = strcmp(argv[1], "serve") != 0;
  form_groups(is_victim ? argv[1] : NULL);

  if (strcmp(argv[2], "before") == 0) {
    meet_after_death();
  } else {
    meet_until_death(strcmp(argv[2], "connect") == 0, argv[3]);
  }
  /* On a slow machine the accept may have run out of time before the victim has died. */
  if (is_victim) raise(SIGKILL);
  go_on_without_victim();
  printf("done\n");
  return MPI_Finalize();
}
