// Each test runs in a job whose setting `protocol` it is named after.
#include <string>
#include <vector>

#include "tests/mpi/harness.hpp"

namespace tessera::testing {
namespace {

constexpr int kSmall = 8;
constexpr int kLarge = 3 << 20;

// The protocol by which so many bytes go from rank 0 to rank 1, as the two ranks' counters show it.
std::string protocol_for(int bytes) {
  std::vector<char> data(bytes);
  MPI_Barrier(MPI_COMM_WORLD);
  const Counter rendezvous("rendezvous_sends");
  const Counter copies("single_copies");
  if (world_rank() == 0) MPI_Send(data.data(), bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
  if (world_rank() == 1) MPI_Recv(data.data(), bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  const unsigned long long own[] = {rendezvous.read(), copies.read()};
  unsigned long long all[2][2] = {};
  MPI_Allgather(own, 2, MPI_UNSIGNED_LONG_LONG, all, 2, MPI_UNSIGNED_LONG_LONG, MPI_COMM_WORLD);
  if (all[0][0] == 0) return "eager";
  return all[1][1] > 0 ? "get" : all[0][1] > 0 ? "put" : "frames";
}

void expect_protocols(const char* small, const char* large) {
  const std::string of_large = protocol_for(kLarge);
  if (of_large == "frames") GTEST_SKIP() << "this system forbids copies between processes";
  EXPECT_EQ(of_large, large);
  EXPECT_EQ(protocol_for(kSmall), small);
}

TEST(Protocols, automatic) { expect_protocols("eager", "get"); }
TEST(Protocols, eager) { expect_protocols("eager", "eager"); }
TEST(Protocols, get) { expect_protocols("get", "get"); }
TEST(Protocols, put) { expect_protocols("put", "put"); }

}  // namespace
}  // namespace tessera::testing
