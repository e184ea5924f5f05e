#include <array>
#include <limits>
#include <string>

#include "tests/mpi/one_sided/test_window.hpp"

namespace tessera::testing {
namespace {

using Mistakes = WindowTest;

std::string text_of(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return text.data();
}

// Only the target of a dynamic window may know, and then the flush tells.
TEST_P(Mistakes, AnAccessOutsideTheWindowIsRefusedAndHarmsNothing) {
  constexpr int kCount = 3000;
  const TestWindow window(GetParam(), kCount);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  std::vector<Value> data(kCount, 5);
  const auto outcome = [&](int code) { return code != MPI_SUCCESS ? code : MPI_Win_flush(next, window); };
  MPI_Win_lock_all(0, window);
  for (const int count : {2, kCount}) {
    const MPI_Aint at = window.at(next, kCount - count + 1);
    const int code = outcome(MPI_Put(data.data(), count, MPI_INT64_T, next, at, count, MPI_INT64_T, window));
    EXPECT_EQ(class_of(code), MPI_ERR_RMA_RANGE);
    EXPECT_NE(text_of(code).find("rank " + std::to_string(next)), std::string::npos) << text_of(code);
    EXPECT_EQ(class_of(outcome(MPI_Get(data.data(), count, MPI_INT64_T, next, at, count, MPI_INT64_T, window))),
              MPI_ERR_RMA_RANGE);
  }
  const MPI_Aint far = std::numeric_limits<MPI_Aint>::max() / 4;
  EXPECT_EQ(class_of(outcome(MPI_Fetch_and_op(data.data(), &data[1], MPI_INT64_T, next, far, MPI_SUM, window))),
            MPI_ERR_RMA_RANGE);
  const Value seven = 7;
  EXPECT_EQ(outcome(MPI_Put(&seven, 1, MPI_INT64_T, next, window.at(next, 0), 1, MPI_INT64_T, window)), MPI_SUCCESS);
  EXPECT_EQ(MPI_Win_unlock_all(window), MPI_SUCCESS);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_EQ(window.data()[0], 7);
  EXPECT_EQ(std::count(window.data(), window.data() + kCount, 0), kCount - 1);
}

TEST_P(Mistakes, CallsThatDoNotFitTheEpochSayWhichIsOpen) {
  const TestWindow window(GetParam(), 1);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  Value value = 0;
  const auto get = [&](int from) {
    return MPI_Get(&value, 1, MPI_INT64_T, from, window.at(from, 0), 1, MPI_INT64_T, window);
  };
  const auto expect_refusal = [](int code, const char* cause) {
    EXPECT_EQ(class_of(code), MPI_ERR_RMA_SYNC);
    EXPECT_NE(text_of(code).find(cause), std::string::npos) << text_of(code);
  };
  expect_refusal(get(next), "no access epoch is open");
  expect_refusal(MPI_Win_unlock(next, window), "no MPI_Win_lock");
  expect_refusal(MPI_Win_flush_all(window), "a flush needs");
  expect_refusal(MPI_Win_complete(window), "no MPI_Win_start");
  expect_refusal(MPI_Win_wait(window), "no MPI_Win_post");

  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
  if (size > 1) expect_refusal(get(rank), "is not locked");
  expect_refusal(MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window), "already");
  expect_refusal(MPI_Win_fence(0, window), "MPI_Win_lock is open");
  MPI_Win handle = window;
  expect_refusal(MPI_Win_free(&handle), "cannot be freed");
  MPI_Win_unlock(next, window);

  MPI_Win_fence(0, window);
  EXPECT_EQ(get(next), MPI_SUCCESS);
  expect_refusal(MPI_Win_lock_all(0, window), "the next fence");
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  expect_refusal(get(next), "no access epoch is open");
}

TEST_P(Mistakes, BadArgumentsGiveTheStandardsClasses) {
  const TestWindow window(GetParam(), 2);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  std::array<Value, 2> data{};
  const MPI_Aint at = window.at(next, 0);
  EXPECT_EQ(class_of(MPI_Win_lock(-1, next, 0, window)), MPI_ERR_LOCKTYPE);
  EXPECT_EQ(class_of(MPI_Win_fence(1, window)), MPI_ERR_ASSERT);
  EXPECT_EQ(class_of(MPI_Win_attach(window, window.data(), 8)),
            GetParam() == Memory::attached ? MPI_ERR_RMA_ATTACH : MPI_ERR_RMA_FLAVOR);
  MPI_Win_lock_all(0, window);
  EXPECT_EQ(class_of(MPI_Put(data.data(), 1, MPI_INT, size, at, 1, MPI_INT, window)), MPI_ERR_RANK);
  EXPECT_EQ(class_of(MPI_Put(data.data(), 2, MPI_INT, next, at, 1, MPI_INT, window)), MPI_ERR_TRUNCATE);
  EXPECT_EQ(class_of(MPI_Accumulate(data.data(), 2, MPI_INT, next, at, 1, MPI_DOUBLE, MPI_SUM, window)), MPI_ERR_TYPE);
  EXPECT_EQ(class_of(MPI_Accumulate(data.data(), 1, MPI_FLOAT, next, at, 1, MPI_FLOAT, MPI_BOR, window)), MPI_ERR_OP);
  EXPECT_EQ(class_of(MPI_Compare_and_swap(data.data(), data.data(), &data[1], MPI_DOUBLE, next, at, window)),
            MPI_ERR_TYPE);
  MPI_Win_unlock_all(window);
}

TEST_P(Mistakes, AnEmptyAccumulateNeedsNoTypeButAPredefinedOperation) {
  const TestWindow window(GetParam(), 2);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  const auto accumulate_nothing = [&](MPI_Op op) {
    return class_of(MPI_Accumulate(nullptr, 0, MPI_DATATYPE_NULL, next, 0, 0, MPI_INT, op, window));
  };
  MPI_Op own = MPI_OP_NULL;
  MPI_Op_create([](void*, void*, int*, MPI_Datatype*) {}, 1, &own);
  MPI_Win_lock_all(0, window);
  EXPECT_EQ(accumulate_nothing(MPI_SUM), MPI_SUCCESS);
  EXPECT_EQ(accumulate_nothing(own), MPI_ERR_OP);
  EXPECT_EQ(MPI_Accumulate(nullptr, 0, MPI_DATATYPE_NULL, next, 0, 0, MPI_DATATYPE_NULL, MPI_SUM, window), MPI_SUCCESS);
  MPI_Win_unlock_all(window);
  MPI_Op_free(&own);
}

TEST_P(Mistakes, AnEmptyAccumulateTakesAnyPredefinedOperation) {
  const TestWindow window(GetParam(), 1);
  MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN);
  char operand = 0;
  char result = 0;
  const auto add_bytes = [&](int count) {
    return class_of(MPI_Get_accumulate(&operand, count, MPI_BYTE, &result, count, MPI_BYTE, next, window.at(next, 0),
                                       count, MPI_BYTE, MPI_SUM, window));
  };
  MPI_Win_lock_all(0, window);
  EXPECT_EQ(add_bytes(0), MPI_SUCCESS);
  EXPECT_EQ(add_bytes(1), MPI_ERR_OP);
  MPI_Win_unlock_all(window);
}

INSTANTIATE_TEST_SUITE_P(With, Mistakes, all_memories());

#ifndef __SANITIZE_ADDRESS__  // Its allocator ends the program instead.
TEST(Allocation, OneRanksFailureIsEveryRanksError) {
  const ReturnErrors return_errors;
  void* base = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  const MPI_Aint bytes = world_rank() == 0 ? MPI_Aint{1} << 60 : 8;
  EXPECT_EQ(class_of(MPI_Win_allocate(bytes, 1, MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&base), &window)),
            MPI_ERR_NO_MEM);
}
#endif

}  // namespace
}  // namespace tessera::testing
