// Ranks exchange checked messages of many sizes until rank 0's input ends. It obeys lines, and prints each when done:
//
//   rounds N     N more rounds
//   compute N    the last rank makes no MPI call for N seconds, while messages go to it and come from it
//   spawn N      N more processes join in, wherever mpiexec has room
#include <mpi.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <random>
#include <vector>

namespace {

using Words = std::vector<std::uint64_t>;

struct Order {
  std::array<char, 16> verb{};
  int number = 0;

  bool is(const char* name) const { return std::strcmp(verb.data(), name) == 0; }
};

// Every second word is one that a recording can be searched for.
Words message(int round, int from, int to) {
  std::mt19937_64 random(round * 10'000ULL + from * 100ULL + to);
  const std::size_t most = std::size_t{1} << random() % 18;
  Words words(2 + random() % most);
  std::uint64_t next = random();
  for (std::size_t i = 0; i < words.size(); ++i) {
    words[i] = next += 0x9e3779b97f4a7c15;
    if (i % 2 == 0) std::memcpy(&words[i], "private!", sizeof next);
  }
  return words;
}

void exchange(MPI_Comm all, int round, int computing_seconds = 0) {
  int rank = 0;
  int size = 0;
  MPI_Comm_rank(all, &rank);
  MPI_Comm_size(all, &size);
  std::vector<Words> sent(size);
  std::vector<Words> received(size);
  std::vector<MPI_Request> requests;
  for (int peer = 0; peer < size; ++peer) {
    sent[peer] = message(round, rank, peer);
    received[peer].resize(message(round, peer, rank).size());
    MPI_Irecv(received[peer].data(), static_cast<int>(received[peer].size()), MPI_UINT64_T, peer, 0, all,
              &requests.emplace_back());
    MPI_Isend(sent[peer].data(), static_cast<int>(sent[peer].size()), MPI_UINT64_T, peer, 0, all,
              &requests.emplace_back());
  }
  if (rank == size - 1 && computing_seconds > 0) sleep(computing_seconds);
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  for (int peer = 0; peer < size; ++peer) {
    if (received[peer] == message(round, peer, rank)) continue;
    std::fprintf(stderr, "rank %d got wrong bytes from rank %d in round %d\n", rank, peer, round);
    MPI_Abort(all, 3);
  }
}

// One without a verb if no line waits.
Order read_order() {
  Order order;
  pollfd input{STDIN_FILENO, POLLIN, 0};
  if (poll(&input, 1, 0) > 0 && std::scanf("%15s %d%*c", order.verb.data(), &order.number) != 2) return {{"end"}};
  return order;
}

MPI_Comm merged(MPI_Comm between, bool is_child, int& round) {
  MPI_Comm all = MPI_COMM_NULL;
  MPI_Intercomm_merge(between, is_child ? 1 : 0, &all);
  MPI_Bcast(&round, 1, MPI_INT, 0, all);
  return all;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  std::setvbuf(stdin, nullptr, _IONBF, 0);
  int round = 0;
  MPI_Comm other = MPI_COMM_NULL;
  MPI_Comm_get_parent(&other);
  MPI_Comm all = other == MPI_COMM_NULL ? MPI_COMM_WORLD : merged(other, true, round);
  int rank = 0;
  MPI_Comm_rank(all, &rank);
  for (Order order; !order.is("end");) {
    exchange(all, ++round);
    order = rank == 0 ? read_order() : Order{};
    MPI_Bcast(&order, sizeof order, MPI_BYTE, 0, all);
    for (int more = 0; order.is("rounds") && more < order.number; ++more) exchange(all, ++round);
    if (order.is("compute")) exchange(all, ++round, order.number);
    if (order.is("spawn")) {
      MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, order.number, MPI_INFO_NULL, 0, all, &other, MPI_ERRCODES_IGNORE);
      all = merged(other, false, round);
    }
    if (rank == 0 && order.number > 0) std::printf("%s %d\n", order.verb.data(), order.number);
    std::fflush(stdout);
  }
  MPI_Finalize();
}
