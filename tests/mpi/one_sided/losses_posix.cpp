// Three ranks, of which the last is killed while the others wait for it. The arguments name the case, and
// say whether the ranks share memory.
//
// mpiexec ends a job when it sees a rank die. So each rank is the child of a process that hides a death by SIGKILL.
// A job that has lost a rank cannot finalize, and so rank 0 reports success and aborts it.
#include <mpi.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <vector>

namespace {

constexpr int kVictim = 2;

int rank = 0;

void expect_at(int line, int code, int expected) {
  int error_class = MPI_SUCCESS;
  MPI_Error_class(code, &error_class);
  if (error_class == expected) return;
  std::fprintf(stderr, "rank %d, line %d: class %d instead of %d\n", rank, line, error_class, expected);
  MPI_Abort(MPI_COMM_WORLD, 1);
}

#define SUCCEEDS(call) expect_at(__LINE__, call, MPI_SUCCESS)
#define REPORTS_LOSS(call) expect_at(__LINE__, call, MPI_ERR_PROC_ABORTED)

void go_on_in_child() {
  const pid_t child = fork();
  if (child == 0) return;
  int status = 0;
  waitpid(child, &status, 0);
  while (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) pause();
  _exit(1);
}

// It dies only once both others are done with all that must succeed.
void lose_victim() {
  if (rank != kVictim) return SUCCEEDS(MPI_Send(nullptr, 0, MPI_BYTE, kVictim, 0, MPI_COMM_WORLD));
  for (const int other : {0, 1}) MPI_Recv(nullptr, 0, MPI_BYTE, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  std::raise(SIGKILL);
}

MPI_Group only(int member) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Group one = MPI_GROUP_NULL;
  MPI_Group_incl(all, 1, &member, &one);
  return one;
}

MPI_Win make_window(int* cell) {
  MPI_Win window = MPI_WIN_NULL;
  SUCCEEDS(MPI_Win_create(cell, sizeof *cell, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window));
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  return window;
}

// Gives the first error.
int fetch_under_lock(int target, MPI_Win window) {
  int value = 0;
  if (const int code = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, target, 0, window); code != MPI_SUCCESS) return code;
  SUCCEEDS(MPI_Get(&value, 1, MPI_INT, target, 0, 1, MPI_INT, window));
  return MPI_Win_unlock(target, window);
}

void in_windows(bool is_lock_shared) {
  static std::array<int, 2> cells{};
  const std::array windows{make_window(cells.data()), make_window(&cells[1])};
  if (rank == kVictim) {
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, windows[0]);
    MPI_Win_flush(0, windows[0]);
  }
  SUCCEEDS(MPI_Barrier(MPI_COMM_WORLD));
  lose_victim();

  if (rank == 0) {
    SUCCEEDS(MPI_Win_post(only(kVictim), 0, windows[1]));
    REPORTS_LOSS(MPI_Win_wait(windows[1]));
  }
  // A target releases the lock that it held for a lost origin. One in shared memory does not know its holder.
  expect_at(__LINE__, fetch_under_lock(0, windows[0]), is_lock_shared ? MPI_ERR_PROC_ABORTED : MPI_SUCCESS);

  SUCCEEDS(MPI_Win_start(only(kVictim), 0, windows[1]));
  REPORTS_LOSS(MPI_Put(cells.data(), 1, MPI_INT, kVictim, 0, 1, MPI_INT, windows[1]));
  REPORTS_LOSS(MPI_Win_complete(windows[1]));
  SUCCEEDS(fetch_under_lock(1 - rank, windows[1]));
  REPORTS_LOSS(MPI_Win_fence(MPI_MODE_NOSUCCEED, windows[1]));
  if (is_lock_shared) return;
  REPORTS_LOSS(fetch_under_lock(kVictim, windows[1]));
  REPORTS_LOSS(MPI_Win_lock_all(0, windows[1]));
  SUCCEEDS(fetch_under_lock(1 - rank, windows[1]));
}

void in_collectives() {
  // Enough calls for the communicator to get its shared memory.
  for (int call = 0; call < 16; ++call) SUCCEEDS(MPI_Barrier(MPI_COMM_WORLD));
  static std::vector<char> data(std::size_t{4} << 20);
  const int bytes = static_cast<int>(data.size());
  MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);  // NOLINT(performance-no-int-to-ptr)
  if (rank != kVictim) SUCCEEDS(MPI_Bsend(data.data(), bytes, MPI_BYTE, kVictim, 1, MPI_COMM_WORLD));
  lose_victim();

  int value = rank;
  REPORTS_LOSS(MPI_Bcast(&value, 1, MPI_INT, kVictim, MPI_COMM_WORLD));
  REPORTS_LOSS(MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD));
  REPORTS_LOSS(MPI_Buffer_flush());
  MPI_Request request = MPI_REQUEST_NULL;
  SUCCEEDS(MPI_Iallreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request));
  REPORTS_LOSS(MPI_Wait(&request, MPI_STATUS_IGNORE));

  MPI_Group all = MPI_GROUP_NULL;
  MPI_Comm_group(MPI_COMM_WORLD, &all);
  MPI_Comm made = MPI_COMM_NULL;
  REPORTS_LOSS(MPI_Comm_create_group(MPI_COMM_WORLD, all, 0, &made));
  REPORTS_LOSS(MPI_Comm_create_from_group(all, "all", MPI_INFO_NULL, MPI_ERRORS_RETURN, &made));
}

}  // namespace

int main(int argc, char** argv) {
  go_on_in_child();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
  std::string_view(argv[1]) == "windows" ? in_windows(std::string_view(argv[2]) == "shared") : in_collectives();

  // Each may still need the other's server, until it hears that the other is done.
  if (rank == 1) MPI_Send(nullptr, 0, MPI_BYTE, 0, 2, MPI_COMM_WORLD);
  SUCCEEDS(MPI_Recv(nullptr, 0, MPI_BYTE, 1 - rank, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
  std::puts("both survivors have finished");
  std::fflush(stdout);
  return MPI_Abort(MPI_COMM_WORLD, 1);
}
