// Ranks that reach one file through clients with a cache each. CLIENT_MOUNTS lists their mounts, which the ranks take
// in turn, and SERVER_FOLDER is what lies behind them.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "tests/mpi/files/fixture.hpp"

namespace tessera::testing {
namespace {

constexpr int kPieces = 60;
constexpr int kPiece = 50;

std::string variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return value != nullptr ? value : throw std::runtime_error(std::string(name) + " is not set");
}

char letter_of(int rank) { return static_cast<char>('a' + rank); }

class Clients : public ::testing::Test {
 protected:
  Clients() {
    std::istringstream list(variable("CLIENT_MOUNTS"));
    const std::vector<std::string> mounts{std::istream_iterator<std::string>(list), {}};
    const std::string name = ::testing::UnitTest::GetInstance()->current_test_info()->name();
    path_ = mounts.at(world_rank() % mounts.size()) + "/" + name;
    on_server_ = std::filesystem::path(variable("SERVER_FOLDER")) / name;
    for (int at = 0; at < kPieces * world_size(); ++at) interleaved.append(kPiece, letter_of(at % world_size()));
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
  }

  ~Clients() override {
    if (file != MPI_FILE_NULL) MPI_File_close(&file);
  }

  void open(int mode = MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_Comm comm = MPI_COMM_WORLD) {
    MPI_File_open(comm, path_.c_str(), mode, MPI_INFO_NULL, &file);
  }

  // Opens a file of dots, which every client has read and may have cached.
  void open_cached(int mode = MPI_MODE_RDWR, MPI_Comm comm = MPI_COMM_WORLD) {
    const std::string dots(interleaved.size(), '.');
    if (world_rank() == 0) std::ofstream(on_server_) << dots;
    MPI_Barrier(MPI_COMM_WORLD);
    open(mode, comm);
    EXPECT_EQ(read_everything(), dots);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  void view_own_pieces() const {
    MPI_Datatype piece = MPI_DATATYPE_NULL;
    MPI_Datatype spaced = MPI_DATATYPE_NULL;
    MPI_Type_contiguous(kPiece, MPI_CHAR, &piece);
    MPI_Type_create_resized(piece, 0, MPI_Aint{kPiece} * world_size(), &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_set_view(file, MPI_Offset{kPiece} * world_rank(), MPI_CHAR, spaced, "native", MPI_INFO_NULL);
    MPI_Type_free(&spaced);
    MPI_Type_free(&piece);
  }

  void write_own_pieces() const {
    for (MPI_Offset piece = world_rank(); piece < MPI_Offset{kPieces} * world_size(); piece += world_size()) {
      MPI_File_write_at(file, piece * kPiece, mine.data(), kPiece, MPI_CHAR, MPI_STATUS_IGNORE);
    }
  }

  std::string read_everything(decltype(MPI_File_read_at)* read = MPI_File_read_at) const {
    std::string seen(2 * interleaved.size(), '?');
    MPI_Status status{};
    read(file, 0, seen.data(), static_cast<int>(seen.size()), MPI_CHAR, &status);
    seen.resize(count_of(status, MPI_CHAR));
    return seen;
  }

  void sync_barrier_sync() const {
    MPI_File_sync(file);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_File_sync(file);
  }

  MPI_Offset size() const {
    MPI_Offset bytes = -1;
    MPI_File_get_size(file, &bytes);
    return bytes;
  }

  std::string close_and_read_on_server() {
    MPI_File_close(&file);
    MPI_Barrier(MPI_COMM_WORLD);
    std::ifstream stored(on_server_);
    return {std::istreambuf_iterator<char>(stored), {}};
  }

  const std::string mine = std::string(std::size_t{kPieces} * kPiece, letter_of(world_rank()));
  std::string interleaved;
  MPI_File file = MPI_FILE_NULL;

 private:
  std::string path_;
  std::filesystem::path on_server_;
};

TEST_F(Clients, InterleavedWritesToANewFileAllArrive) {
  open();
  view_own_pieces();
  MPI_File_write(file, mine.data(), kPieces * kPiece, MPI_CHAR, MPI_STATUS_IGNORE);
  EXPECT_TRUE(close_and_read_on_server() == interleaved);
}

TEST_F(Clients, InterleavedWritesToCachedPagesAllArrive) {
  open_cached();
  write_own_pieces();
  EXPECT_TRUE(close_and_read_on_server() == interleaved);
}

TEST_F(Clients, WritesThroughSeparateOpensAllArrive) {
  open_cached(MPI_MODE_RDWR, MPI_COMM_SELF);
  write_own_pieces();
  EXPECT_TRUE(close_and_read_on_server() == interleaved);
}

// Even on the server, for a client's write takes no lock that would keep it out of the holes.
TEST_F(Clients, AStridedWriteThroughASeparateOpenLeavesItsHolesAlone) {
  const auto bytes_written = [] {
    std::ifstream counts("/proc/self/io");
    std::string name;
    std::size_t bytes = 0;
    while (counts >> name >> bytes && name != "wchar:") {
    }
    return bytes;
  };
  open_cached(MPI_MODE_RDWR, MPI_COMM_SELF);
  view_own_pieces();
  const std::size_t before = bytes_written();
  MPI_File_write(file, mine.data(), kPieces * kPiece, MPI_CHAR, MPI_STATUS_IGNORE);
  EXPECT_LT(bytes_written() - before, mine.size() * 3 / 2);
  EXPECT_TRUE(close_and_read_on_server() == interleaved);
}

TEST_F(Clients, ARankReadsBackItsCollectiveWriteAtOnce) {
  open();
  view_own_pieces();
  for (const std::string& data : {std::string(mine.size(), '.'), mine}) {
    MPI_File_write_at_all(file, 0, data.data(), kPieces * kPiece, MPI_CHAR, MPI_STATUS_IGNORE);
    EXPECT_TRUE(read_everything() == data);
  }
  EXPECT_TRUE(close_and_read_on_server() == interleaved);
}

TEST_F(Clients, ACollectiveReadGivesARankItsOwnWrite) {
  open_cached();
  view_own_pieces();
  MPI_File_write(file, mine.data(), kPieces * kPiece, MPI_CHAR, MPI_STATUS_IGNORE);
  EXPECT_TRUE(read_everything(MPI_File_read_at_all) == mine);
}

TEST_F(Clients, SyncShowsOthersDataAndTheNewSize) {
  open_cached();
  write_own_pieces();
  if (world_rank() == world_size() - 1) {
    MPI_File_write_at(file, std::ssize(interleaved), "end", 3, MPI_CHAR, MPI_STATUS_IGNORE);
  }
  sync_barrier_sync();
  EXPECT_EQ(size(), std::ssize(interleaved) + 3);
  EXPECT_TRUE(read_everything() == interleaved + "end");
}

TEST_F(Clients, SyncShowsAReaderWhatAnotherOpenWrote) {
  open_cached(MPI_MODE_RDONLY);
  MPI_File reader = file;
  if (world_rank() == 0) {
    open(MPI_MODE_WRONLY, MPI_COMM_SELF);
    MPI_File_write(file, interleaved.data(), static_cast<int>(interleaved.size()), MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
  }
  file = reader;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_File_sync(file);
  EXPECT_TRUE(read_everything() == interleaved);
}

TEST_F(Clients, EveryRankSeesAChangeOfSize) {
  open_cached();
  MPI_File_set_size(file, 10);
  EXPECT_EQ(size(), 10);
  MPI_File_preallocate(file, 5000);
  EXPECT_EQ(size(), 5000);
  EXPECT_TRUE(read_everything() == std::string(10, '.') + std::string(4990, '\0'));
}

TEST_F(Clients, AppendingStartsAfterAnotherClientsData) {
  open();
  if (world_rank() == 1) MPI_File_write(file, "head", 4, MPI_CHAR, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
  open(MPI_MODE_WRONLY | MPI_MODE_APPEND);
  MPI_File_write_ordered(file, mine.data(), world_rank() < 2 ? 1 : 0, MPI_CHAR, MPI_STATUS_IGNORE);
  EXPECT_EQ(close_and_read_on_server(), "headab");
}

TEST_F(Clients, AtomicModeNeverShowsHalfAWrite) {
  open_cached();
  MPI_File_set_atomicity(file, 1);
  MPI_Datatype far_apart = MPI_DATATYPE_NULL;
  MPI_Type_create_resized(MPI_CHAR, 0, 1000, &far_apart);
  MPI_Type_commit(&far_apart);
  MPI_File_set_view(file, 0, MPI_CHAR, far_apart, "native", MPI_INFO_NULL);
  MPI_Type_free(&far_apart);
  for (int turn = 0; turn < 10; ++turn) {
    MPI_File_write_at(file, 0, mine.data(), 6, MPI_CHAR, MPI_STATUS_IGNORE);
    const std::string seen = read_everything().substr(0, 6);
    EXPECT_EQ(seen, std::string(6, seen[0]));
  }
}

TEST_F(Clients, TheSharedPointerGivesEveryWriteItsOwnPlace) {
  open();
  for (int turn = 0; turn < 20; ++turn) MPI_File_write_shared(file, mine.data(), 3, MPI_CHAR, MPI_STATUS_IGNORE);
  const std::string stored = close_and_read_on_server();
  EXPECT_EQ(std::ssize(stored), 60 * world_size());
  EXPECT_EQ(std::ranges::count(stored, mine[0]), 60);
  for (const auto& entry : std::filesystem::directory_iterator(variable("SERVER_FOLDER"))) {
    EXPECT_FALSE(entry.path().filename().string().starts_with(".mpi-")) << entry.path();
  }
}

}  // namespace
}  // namespace tessera::testing
