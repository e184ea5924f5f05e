/* Ways of starting and ending MPI. The first argument names one. Ranks signal outside MPI by files in their folder. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kLargeBytes = 400000, kLargeMessages = 24 };

static char large[kLargeMessages][kLargeBytes];
static const char* program;
static int rank;

static void require(int condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "rank %d: not true: %s\n", rank, what);
  _exit(9);
}

static void signal_by(const char* file) { fclose(fopen(file, "w")); }
static int was_signalled(const char* file) { return access(file, F_OK) == 0; }
static void await_signal(const char* file) {
  while (!was_signalled(file)) usleep(1000);
}

static MPI_Session open_session(void) {
  MPI_Session session = MPI_SESSION_NULL;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
  return session;
}

/* Among the first ranks of the job, or all of them for 0. */
static void count_members(MPI_Session session, int members) {
  MPI_Group world = MPI_GROUP_NULL;
  MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
  if (members == 0) MPI_Group_size(world, &members);
  int range[1][3] = {{0, members - 1, 1}};
  MPI_Group group = MPI_GROUP_NULL;
  MPI_Group_range_incl(world, 1, range, &group);
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_create_from_group(group, "count", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
  int count = 1;
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT, MPI_SUM, comm);
  if (rank == 0) printf("counted %d\n", count);
  MPI_Comm_free(&comm);
  MPI_Group_free(&group);
  MPI_Group_free(&world);
}

static void use_session(int members) {
  MPI_Session session = open_session();
  count_members(session, members);
  MPI_Session_finalize(&session);
}

static void use_world(void) {
  MPI_Init(NULL, NULL);
  MPI_Alltoall(MPI_IN_PLACE, 0, MPI_CHAR, large, 1, MPI_CHAR, MPI_COMM_WORLD);
  MPI_Finalize();
}

static void late_rank(void) {
  if (rank == 3) await_signal("met");
  MPI_Session session = open_session();
  if (rank < 3) count_members(session, 3);
  if (rank == 0) signal_by("met");
  count_members(session, 0);
  MPI_Session_finalize(&session);
}

static void idle_rank(void) {
  if (rank < 3) use_session(3);
}

static void missing_rank(void) {
  if (rank < 3) use_session(0);
}

static void after_finalize(void) {
  use_world();
  use_session(0);
  use_session(0);
}

static void some_after_finalize(void) {
  use_world();
  idle_rank();
}

static void one_across_finalize(void) {
  MPI_Session session = rank == 1 ? open_session() : MPI_SESSION_NULL;
  use_world();
  if (rank != 1) session = open_session();
  count_members(session, 0);
  MPI_Session_finalize(&session);
}

static void quick_exit_after_finalize(void) {
  use_world();
  _exit(0);
}

static void fork_and_exit(void) {
  const pid_t child = fork();
  if (child == 0) exit(0);
  int status = -1;
  require(waitpid(child, &status, 0) == child && status == 0, "the child exits with 0");
}

static void finalize(void) { MPI_Finalize(); }

static void fork_in_world(void) {
  MPI_Init(NULL, NULL);
  atexit(finalize);
  use_session(0);
  fork_and_exit();
  use_session(0);
}

static void fork_between_sessions(void) {
  use_session(0);
  fork_and_exit();
  use_session(0);
}

/* Gives the intercommunicator on both sides, and tells which this is. */
static MPI_Comm spawn_or_meet_parent(const char* role, int* is_child) {
  MPI_Init(NULL, NULL);
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  *is_child = other != MPI_COMM_NULL;
  char* arguments[] = {(char*)role, NULL};
  if (!*is_child) MPI_Comm_spawn(program, arguments, 3, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
  return other;
}

/* The pause gives a child that does not wait the time to show it. */
static void children_finalize_first(void) {
  int is_child = 0;
  MPI_Comm other = spawn_or_meet_parent("children-finalize-first", &is_child);
  if (is_child) {
    MPI_Request sent = MPI_REQUEST_NULL;
    memset(large[0], rank + 1, kLargeBytes);
    MPI_Isend(large[0], kLargeBytes, MPI_BYTE, 0, 0, other, &sent);
    MPI_Request_free(&sent);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    MPI_Send(&rank, 1, MPI_INT, 0, 1, other);
    signal_by("sent");
    MPI_Finalize();
    signal_by("finalized");
    return;
  }
  await_signal("sent");
  for (int child = 0; child < 3 && rank == 0; ++child) {
    int number = -1;
    MPI_Recv(large[0], kLargeBytes, MPI_BYTE, child, 0, other, MPI_STATUS_IGNORE);
    MPI_Recv(&number, 1, MPI_INT, child, 1, other, MPI_STATUS_IGNORE);
    require(large[0][kLargeBytes - 1] == child + 1 && number == child, "the results are whole");
  }
  if (rank == 1) usleep(300000);
  require(!was_signalled("finalized"), "the children wait for every parent");
  MPI_Finalize();
}

static void let_children_go(const char* role, int (*give_up)(MPI_Comm*), int does_child_too) {
  int is_child = 0;
  MPI_Comm other = spawn_or_meet_parent(role, &is_child);
  if (!is_child || does_child_too) give_up(&other);
  int found = 0;
  while (!is_child && !was_signalled("finalized")) {
    if (!does_child_too) MPI_Iprobe(0, 0, MPI_COMM_SELF, &found, MPI_STATUS_IGNORE);
    usleep(1000);
  }
  MPI_Finalize();
  if (is_child) signal_by("finalized");
}

static void parents_free(void) { let_children_go("parents-free", MPI_Comm_free, 0); }
static void all_disconnect(void) { let_children_go("all-disconnect", MPI_Comm_disconnect, 1); }

static void free_sends(void) {
  MPI_Init(NULL, NULL);
  for (int tag = 0; tag < 2 && rank == 0; ++tag) {
    MPI_Request sent = MPI_REQUEST_NULL;
    large[0][0] = 7;
    MPI_Isend(large, sizeof large / 2, MPI_BYTE, 1, tag, MPI_COMM_WORLD, &sent);
    MPI_Request_free(&sent);  // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
  }
  if (rank == 1) {
    usleep(100000);
    MPI_Recv(large, sizeof large / 2, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(large[0][0] == 7, "the late receive gets its data");
  }
  MPI_Finalize();
}

static int count_shared_mappings(void) {
  FILE* maps = fopen("/proc/self/maps", "r");
  int count = 0;
  for (char line[512]; fgets(line, sizeof line, maps) != NULL;) count += strstr(line, "memfd:") != NULL;
  fclose(maps);
  return count;
}

static void farm_tasks(void) {
  MPI_Init(NULL, NULL);
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  const int tasks = other == MPI_COMM_NULL ? 40 : 1;
  char* arguments[] = {"farm-tasks", NULL};
  for (int task = 0; task < tasks; ++task) {
    if (tasks > 1) MPI_Comm_spawn(program, arguments, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other, MPI_ERRCODES_IGNORE);
    for (int word = 0; word < 100; ++word)
      MPI_Sendrecv_replace(large, 1, MPI_INT, 0, 0, 0, 0, other, MPI_STATUS_IGNORE);
    MPI_Comm_disconnect(&other);
  }
  require(count_shared_mappings() < 20, "the memory of ended children is let go");
  MPI_Finalize();
}

/* These are large enough to need an answer from their receiver. */
static void send_at_once(void) {
  MPI_Init(NULL, NULL);
  MPI_Request requests[kLargeMessages];
  for (int i = 0; i < kLargeMessages; ++i) {
    if (rank == 0) {
      large[i][kLargeBytes - 1] = (char)i;
      MPI_Issend(large[i], kLargeBytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
    } else {
      MPI_Irecv(large[i], kLargeBytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
    }
  }
  if (rank == 0) {
    int is_done = 0;
    MPI_Cancel(&requests[kLargeMessages - 1]);
    for (const double end = MPI_Wtime() + 0.3; MPI_Wtime() < end;) {
      MPI_Request_get_status(requests[0], &is_done, MPI_STATUS_IGNORE);
    }
    puts("sent");
  }
  MPI_Waitall(kLargeMessages - 1, requests, MPI_STATUSES_IGNORE);
  if (rank == 1) MPI_Cancel(&requests[kLargeMessages - 1]);
  MPI_Wait(&requests[kLargeMessages - 1], MPI_STATUS_IGNORE);
  for (int i = 0; i < kLargeMessages - 1; ++i) require(large[i][kLargeBytes - 1] == i, "the messages are whole");
  MPI_Finalize();
}

/* For longer than a call may go unanswered, as the test has set that. */
static void call_a_busy_rank(void) {
  MPI_Init(NULL, NULL);
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  if (rank == 0) sleep(6);
  if (rank != 0) MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
  for (int other = 1; other < size && rank == 0; ++other) {
    MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Finalize();
}

static int count_openable_files(void) {
  int files[1024];
  int count = 0;
  while (count < 1024 && (files[count] = dup(0)) >= 0) ++count;
  for (int i = 0; i < count; ++i) close(files[i]);
  return count;
}

static void open_files_beside_sockets(void) {
  MPI_Init(NULL, NULL);
  int size = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &size);
  const int before = count_openable_files();
  if (rank != 0) MPI_Ssend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD);
  for (int other = 1; other < size && rank == 0; ++other) {
    MPI_Recv(NULL, 0, MPI_INT, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  /* PMI_FD may lie just above the limit that the test has set, and so within the raised one. */
  require(before < size && count_openable_files() >= before - 1, "as many files can be opened as before");
  MPI_Finalize();
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } kRoles[] = {
      {"world", use_world},
      {"late-rank", late_rank},
      {"idle-rank", idle_rank},
      {"missing-rank", missing_rank},
      {"after-finalize", after_finalize},
      {"some-after-finalize", some_after_finalize},
      {"one-across-finalize", one_across_finalize},
      {"quick-exit-after-finalize", quick_exit_after_finalize},
      {"fork-in-world", fork_in_world},
      {"fork-between-sessions", fork_between_sessions},
      {"children-finalize-first", children_finalize_first},
      {"parents-free", parents_free},
      {"all-disconnect", all_disconnect},
      {"free-sends", free_sends},
      {"farm-tasks", farm_tasks},
      {"send-at-once", send_at_once},
      {"call-a-busy-rank", call_a_busy_rank},
      {"open-files-beside-sockets", open_files_beside_sockets},
  };
  const char* const number = getenv("PMI_RANK");
  rank = number != NULL ? (int)strtol(number, NULL, 10) : 0;
  program = argv[0];
  for (size_t i = 0; argc > 1 && i < sizeof kRoles / sizeof kRoles[0]; ++i) {
    if (strcmp(argv[1], kRoles[i].name) != 0) continue;
    kRoles[i].run();
    return 0;
  }
  return 2;
}
