#include "tests/mpi/harness.hpp"

#include <cstdio>
#include <string_view>

namespace tessera::testing {
namespace {

// Every rank reports its own failures. The first failed test ends the job, since the others may be waiting for it.
class RankListener final : public ::testing::EmptyTestEventListener {
  void OnTestPartResult(const ::testing::TestPartResult& result) override {
    if (!result.failed()) return;
    const char* const file = result.file_name() != nullptr ? result.file_name() : "";
    std::fprintf(stderr, "rank %d: %s:%d: %s\n", world_rank(), file, result.line_number(), result.summary());
  }

  void OnTestEnd(const ::testing::TestInfo& test) override {
    if (test.result()->Failed()) {
      std::fprintf(stderr, "rank %d: %s.%s failed\n", world_rank(), test.test_suite_name(), test.name());
      MPI_Abort(MPI_COMM_WORLD, 1);
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
};

}  // namespace

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

int class_of(int error_code) {
  int error_class = MPI_SUCCESS;
  MPI_Error_class(error_code, &error_class);
  return error_class;
}

void ReturnErrors::set_handlers(MPI_Errhandler handler) {
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
  MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
}

Counter::Counter(const char* name) {
  int number = 0;
  MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
  int index = 0;
  EXPECT_EQ(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_COUNTER, &index), MPI_SUCCESS) << name;
  MPI_T_pvar_session_create(&session_);
  MPI_T_pvar_handle_alloc(session_, index, nullptr, &handle_, &number);
  MPI_T_pvar_start(session_, handle_);
}

Counter::~Counter() {
  MPI_T_pvar_session_free(&session_);
  MPI_T_finalize();
}

unsigned long long Counter::read() const {
  unsigned long long count = 0;
  MPI_T_pvar_read(session_, handle_, &count);
  return count;
}

}  // namespace tessera::testing

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const bool wants_threads = argc > 1 && std::string_view(argv[1]) == "--threads";
  int provided = 0;
  MPI_Init_thread(&argc, &argv, wants_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);

  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (tessera::testing::world_rank() != 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new tessera::testing::RankListener);
  const int status = RUN_ALL_TESTS();

  MPI_Finalize();
  return status;
}
