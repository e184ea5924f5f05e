// Programs written for MPICH or Open MPI spell names as those accept them.
#include <array>
#include <string>

#include "tests/mpi/files/fixture.hpp"

namespace tessera::testing {
namespace {

class Hint {
 public:
  Hint(const char* key, const char* value) {
    MPI_Info_create(&info_);
    MPI_Info_set(info_, key, value);
  }
  ~Hint() { MPI_Info_free(&info_); }
  Hint(const Hint&) = delete;
  Hint& operator=(const Hint&) = delete;

  MPI_Info info() const { return info_; }

 private:
  MPI_Info info_ = MPI_INFO_NULL;
};

template <class Handle>
std::string hint_in_use(int (*get_info)(Handle, MPI_Info*), Handle handle, const char* key) {
  MPI_Info info = MPI_INFO_NULL;
  get_info(handle, &info);
  std::array<char, 64> value{};
  int room = value.size();
  int is_there = 0;
  MPI_Info_get_string(info, key, &room, value.data(), &is_there);
  MPI_Info_free(&info);
  return value.data();
}

TEST_F(Files, PredefinedRepresentationsMayBeInCapitals) {
  open();
  const int value = 0x41424344;
  const std::string native(reinterpret_cast<const char*>(&value), sizeof value);
  for (const std::string name : {"NATIVE", "EXTERNAL32", "INTERNAL", "External32", "Native"}) {
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, name.c_str(), MPI_INFO_NULL);
    MPI_File_write_all(file, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    EXPECT_EQ(contents(), name.ends_with("32") ? "ABCD" : native) << name;
  }
}

TEST(Spellings, PackingTakesExternal32InCapitals) {
  const int value = 0x41424344;
  std::string packed(4, '?');
  MPI_Aint position = 0;
  MPI_Pack_external("EXTERNAL32", &value, 1, MPI_INT, packed.data(), 4, &position);
  EXPECT_EQ(packed, "ABCD");
}

TEST_F(Files, BooleanHintsTakeThePeersWords) {
  open();
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_dup(MPI_COMM_WORLD, &comm);
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &window);
  bool is_true = false;
  for (const char* word : {"FALSE", "True", "no", "YES", "0", "1", "disable", " enable "}) {
    SCOPED_TRACE(word);
    const std::string expected = is_true ? "true" : "false";
    MPI_File_set_info(file, Hint("collective_buffering", word).info());
    EXPECT_EQ(hint_in_use(MPI_File_get_info, file, "collective_buffering"), expected);
    MPI_Comm_set_info(comm, Hint("mpi_assert_no_any_tag", word).info());
    EXPECT_EQ(hint_in_use(MPI_Comm_get_info, comm, "mpi_assert_no_any_tag"), expected);
    MPI_Win_set_info(window, Hint("no_locks", word).info());
    EXPECT_EQ(hint_in_use(MPI_Win_get_info, window, "no_locks"), expected);
    is_true = !is_true;
  }
  MPI_Win_free(&window);
  MPI_Comm_free(&comm);
}

TEST_F(Files, HintsTakeRomiosKeysAndASign) {
  open(MPI_MODE_CREATE | MPI_MODE_RDWR, Hint("cb_buffer_size", " +4096").info());
  EXPECT_EQ(hint_in_use(MPI_File_get_info, file, "cb_buffer_size"), "4096");
  for (const char* key : {"romio_cb_read", "romio_cb_write"}) {
    MPI_File_set_info(file, Hint(key, "DISABLE").info());
    EXPECT_EQ(hint_in_use(MPI_File_get_info, file, key), "disable");
    MPI_File_set_info(file, Hint(key, "automatic").info());
    EXPECT_EQ(hint_in_use(MPI_File_get_info, file, key), "automatic");
  }
}

TEST(Spellings, ASessionTakesEitherKeyForItsThreadLevel) {
  for (const char* key : {"thread_level", "mpi_thread_support_level"}) {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Session_init(Hint(key, "MPI_THREAD_SINGLE").info(), MPI_ERRORS_ARE_FATAL, &session);
    EXPECT_EQ(hint_in_use(MPI_Session_get_info, session, key), "MPI_THREAD_SINGLE");
    MPI_Session_finalize(&session);
  }
}

TEST(Spellings, AResourceHasThePeersNames) {
  for (const char* name : {"hwloc://Machine", "machine", "node", "HOST"}) {
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, Hint("mpi_hw_resource_type", name).info(), &part);
    ASSERT_NE(part, MPI_COMM_NULL) << name;
    EXPECT_EQ(size_of(part), world_size());
    MPI_Comm_free(&part);
  }
}

}  // namespace
}  // namespace tessera::testing
