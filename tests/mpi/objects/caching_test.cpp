// What programs keep in the library: attributes, info objects, error handlers and error codes.
#include <array>
#include <string>
#include <vector>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

// An attribute is a pointer to a number. A copy points to the next, and each deletion is noted.
class Attributes : public ::testing::Test {
 protected:
  Attributes() { MPI_Comm_dup(MPI_COMM_SELF, &comm_); }
  ~Attributes() override {
    callback_result_ = MPI_SUCCESS;
    if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
    for (int& key : keys_) MPI_Comm_free_keyval(&key);
  }

  int new_key(MPI_Comm_copy_attr_function* copy = copy_next) {
    MPI_Comm_create_keyval(copy, note_deletion, &keys_.emplace_back(), this);
    return keys_.back();
  }

  static int value_of(MPI_Comm comm, int key) {
    int* value = nullptr;
    int is_there = 0;
    MPI_Comm_get_attr(comm, key, &value, &is_there);
    return is_there != 0 ? *value : -1;
  }

  static int copy_next(MPI_Comm /*comm*/, int /*key*/, void* test, void* value, void* copy, int* is_copied) {
    *static_cast<int**>(copy) = static_cast<int*>(value) + 1;
    *is_copied = 1;
    return static_cast<Attributes*>(test)->callback_result_;
  }

  static int note_deletion(MPI_Comm /*comm*/, int /*key*/, void* value, void* test) {
    static_cast<Attributes*>(test)->deleted_.push_back(*static_cast<int*>(value));
    return static_cast<Attributes*>(test)->callback_result_;
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  std::array<int, 4> numbers_{0, 10, 20, 30};
  std::vector<int> keys_;
  std::vector<int> deleted_;
  int callback_result_ = MPI_SUCCESS;
};

TEST_F(Attributes, ADuplicateGetsWhatTheCallbacksGive) {
  const std::array keys{new_key(), new_key(MPI_COMM_DUP_FN), new_key(MPI_COMM_NULL_COPY_FN)};
  for (const int key : keys) MPI_Comm_set_attr(comm_, key, &numbers_[1]);
  MPI_Comm copy = MPI_COMM_NULL;
  MPI_Comm_dup(comm_, &copy);
  EXPECT_EQ(value_of(copy, keys[0]), 20);
  EXPECT_EQ(value_of(copy, keys[1]), 10);
  EXPECT_EQ(value_of(copy, keys[2]), -1);
  MPI_Comm_free(&copy);
}

TEST_F(Attributes, ReplacingDeletesAndFreeingDeletesTheNewestFirst) {
  const int first = new_key();
  MPI_Comm_set_attr(comm_, first, &numbers_[1]);
  MPI_Comm_set_attr(comm_, first, &numbers_[2]);
  MPI_Comm_set_attr(comm_, new_key(), &numbers_[3]);
  MPI_Comm_free(&comm_);
  EXPECT_EQ(deleted_, (std::vector{10, 30, 20}));
}

TEST_F(Attributes, AFreedKeyServesItsAttributesToTheEnd) {
  MPI_Comm_set_attr(comm_, new_key(), &numbers_[1]);
  MPI_Comm_free_keyval(&keys_.back());
  EXPECT_EQ(keys_.back(), MPI_KEYVAL_INVALID);
  keys_.pop_back();
  MPI_Comm_free(&comm_);
  EXPECT_EQ(deleted_, std::vector{10});
}

TEST_F(Attributes, AFailingCallbackFailsTheCall) {
  MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
  const int key = new_key();
  MPI_Comm_set_attr(comm_, key, &numbers_[1]);
  callback_result_ = MPI_ERR_OTHER;
  MPI_Comm copy = MPI_COMM_NULL;
  EXPECT_EQ(class_of(MPI_Comm_dup(comm_, &copy)), MPI_ERR_OTHER);
  EXPECT_EQ(class_of(MPI_Comm_delete_attr(comm_, key)), MPI_ERR_OTHER);
  EXPECT_EQ(value_of(comm_, key), 10);
}

TEST_F(Attributes, PredefinedOnesCanOnlyBeRead) {
  const ReturnErrors errors;
  EXPECT_GE(value_of(MPI_COMM_WORLD, MPI_TAG_UB), 32767);
  const int universe = value_of(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE);
  EXPECT_TRUE(universe == -1 || universe > world_size());
  EXPECT_EQ(value_of(MPI_COMM_WORLD, MPI_APPNUM), 0);
  EXPECT_EQ(class_of(MPI_Comm_set_attr(MPI_COMM_WORLD, MPI_TAG_UB, nullptr)), MPI_ERR_KEYVAL);
  EXPECT_EQ(class_of(MPI_Type_set_attr(MPI_INT, new_key(), nullptr)), MPI_ERR_KEYVAL);
}

TEST(Info, KeepsTheOrderOfKeysAndCutsValuesToFit) {
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  MPI_Info_set(info, "b", "old");
  MPI_Info_set(info, "a", "x");
  MPI_Info_set(info, "b", "longer");
  MPI_Info copy = MPI_INFO_NULL;
  MPI_Info_dup(info, &copy);
  MPI_Info_free(&info);

  std::array<char, MPI_MAX_INFO_KEY + 1> text{};
  MPI_Info_get_nthkey(copy, 0, text.data());
  EXPECT_STREQ(text.data(), "b");
  int room = 4;
  int is_there = 0;
  MPI_Info_get_string(copy, "b", &room, text.data(), &is_there);
  EXPECT_STREQ(text.data(), "lon");
  EXPECT_EQ(room, 7);
  room = 0;
  MPI_Info_get_string(copy, "a", &room, nullptr, &is_there);
  EXPECT_EQ(room, 2);
  room = 4;
  MPI_Info_delete(copy, "b");
  MPI_Info_get_string(copy, "b", &room, text.data(), &is_there);
  EXPECT_EQ(is_there, 0);
  MPI_Info_free(&copy);
}

TEST(Info, RefusesWhatIsTooLongOrAbsent) {
  const ReturnErrors errors;
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  const std::string too_long(MPI_MAX_INFO_VAL + 1, 'x');
  EXPECT_EQ(class_of(MPI_Info_set(info, too_long.c_str(), "x")), MPI_ERR_INFO_KEY);
  EXPECT_EQ(class_of(MPI_Info_set(info, "x", too_long.c_str())), MPI_ERR_INFO_VALUE);
  EXPECT_EQ(class_of(MPI_Info_delete(info, "x")), MPI_ERR_INFO_NOKEY);
  MPI_Info_free(&info);
}

TEST(Info, TheEnvironmentTellsTheJobsSize) {
  std::array<char, 16> text{};
  int room = text.size();
  int is_there = 0;
  MPI_Info_get_string(MPI_INFO_ENV, "maxprocs", &room, text.data(), &is_there);
  EXPECT_EQ(text.data(), std::to_string(world_size()));
}

std::string text_of(int code) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(code, text.data(), &length);
  return {text.data(), static_cast<std::size_t>(length)};
}

TEST(Errors, AHandlerIsInheritedAndOutlivesItsHandle) {
  static MPI_Comm heard_on = MPI_COMM_NULL;
  static int heard = MPI_SUCCESS;
  struct Handler {
    static void hear(MPI_Comm* comm, int* code, ...) {  // NOLINT(cert-dcl50-cpp, readability-non-const-parameter)
      heard_on = *comm;
      heard = *code;
    }
  };
  MPI_Errhandler handler = MPI_ERRHANDLER_NULL;
  MPI_Comm_create_errhandler(Handler::hear, &handler);
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm child = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_SELF, &parent);
  MPI_Comm_set_errhandler(parent, handler);
  MPI_Errhandler_free(&handler);
  MPI_Comm_split(parent, 0, 0, &child);
  MPI_Comm_free(&parent);

  const int code = MPI_Send(nullptr, 0, MPI_INT, 99, 0, child);
  EXPECT_EQ(code, heard);
  EXPECT_EQ(heard_on, child);
  EXPECT_EQ(class_of(code), MPI_ERR_RANK);
  EXPECT_NE(text_of(code).find("dest is 99"), std::string::npos) << text_of(code);
  MPI_Comm_free(&child);
}

TEST(Errors, AProgramAddsAndRemovesItsOwn) {
  const ReturnErrors errors;
  int error_class = 0;
  int code = 0;
  MPI_Add_error_class(&error_class);
  MPI_Add_error_code(error_class, &code);
  MPI_Add_error_string(code, "the mesh is tangled");
  EXPECT_GT(error_class, MPI_ERR_LASTCODE);
  EXPECT_EQ(class_of(code), error_class);
  EXPECT_EQ(text_of(code), "the mesh is tangled");

  EXPECT_NE(MPI_Remove_error_class(error_class), MPI_SUCCESS);
  EXPECT_EQ(MPI_Remove_error_string(code), MPI_SUCCESS);
  EXPECT_EQ(MPI_Remove_error_code(code), MPI_SUCCESS);
  EXPECT_EQ(MPI_Remove_error_class(error_class), MPI_SUCCESS);
}

TEST(RequestErrors, GoToTheHandlerOfTheRequestsCommunicator) {
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  const int self = world_rank();
  const std::array<int, 2> sent{};
  int room = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  const auto outcome = [&] { return class_of(MPI_Wait(&request, MPI_STATUS_IGNORE)); };

  MPI_Irecv(&room, 1, MPI_INT, self, 0, comm, &request);
  MPI_Send(sent.data(), 2, MPI_INT, self, 0, comm);
  EXPECT_EQ(outcome(), MPI_ERR_TRUNCATE);

  MPI_Isendrecv(sent.data(), 2, MPI_INT, self, 0, &room, 1, MPI_INT, self, 0, comm, &request);
  EXPECT_EQ(outcome(), MPI_ERR_TRUNCATE);

  MPI_Recv_init(&room, 1, MPI_INT, self, 0, comm, &request);
  MPI_Start(&request);
  MPI_Send(sent.data(), 2, MPI_INT, self, 0, comm);
  EXPECT_EQ(outcome(), MPI_ERR_TRUNCATE);
  MPI_Request_free(&request);
  MPI_Comm_free(&comm);
}

}  // namespace
}  // namespace tessera::testing
