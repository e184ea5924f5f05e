#include <array>

#include "cases.hpp"
#include "timing.hpp"

namespace bench {
namespace {

void send(const void* data, int bytes, int to, int tag = 0) {
  MPI_Send(data, bytes, MPI_BYTE, to, tag, MPI_COMM_WORLD);
}

void receive(void* data, int bytes, int from, int tag = 0) {
  MPI_Recv(data, bytes, MPI_BYTE, from, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void wait_for(std::vector<MPI_Request>& requests) {
  MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
}

// Half a round trip.
double latency(int bytes) {
  const Memory out(bytes);
  const Memory in(bytes);
  const int other = 1 - rank();
  return time_per_step([&](int) {
           if (other == 1) send(out.data(), bytes, other);
           receive(in.data(), bytes, other);
           if (other == 0) send(out.data(), bytes, other);
         }) /
         2;
}

// Half a round trip in which each side copies what it got into what it sends. Unlike a benchmark's, most
// data has just been written, and that changes which way of copying is the faster.
double relay(int bytes) {
  const Memory out(bytes);
  const Memory in(bytes);
  const int other = 1 - rank();
  return time_per_step([&](int) {
           if (other == 0) receive(in.data(), bytes, other);
           std::memcpy(out.data(), in.data(), bytes);
           send(out.data(), bytes, other);
           if (other == 1) receive(in.data(), bytes, other);
         }) /
         2;
}

// Each message of a one-way stream: a window of them, each to a place of its own, and then an answer.
double stream(int bytes) {
  const int window = std::clamp((8 << 20) / bytes, 4, 64);
  const Memory data(static_cast<std::size_t>(bytes) * window);
  std::vector<MPI_Request> requests(window);
  const bool is_sender = rank() == 0;
  return time_per_step([&](int) {
           for (int i = 0; i < window; ++i) {
             char* place = data.data() + static_cast<std::ptrdiff_t>(i) * bytes;
             if (is_sender) {
               MPI_Isend(place, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
             } else {
               MPI_Irecv(place, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
             }
           }
           wait_for(requests);
           is_sender ? receive(nullptr, 0, 1) : send(nullptr, 0, 0);
         }) /
         window;
}

// Both ranks exchange every second double.
double strided(int bytes) {
  const Memory out(std::size_t{2} * bytes);
  const Memory in(std::size_t{2} * bytes);
  MPI_Datatype column = MPI_DATATYPE_NULL;
  MPI_Type_vector(bytes / 8, 1, 2, MPI_DOUBLE, &column);
  MPI_Type_commit(&column);
  const int other = 1 - rank();
  const double time = time_per_step([&](int) {
    MPI_Sendrecv(out.data(), 1, column, other, 0, in.data(), 1, column, other, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  });
  MPI_Type_free(&column);
  return time;
}

// Every rank exchanges with both of its neighbours in a ring.
double halo(int bytes) {
  const Memory out(std::size_t{2} * bytes);
  const Memory in(std::size_t{2} * bytes);
  const std::array<int, 2> neighbours{(rank() + 1) % size(), (rank() + size() - 1) % size()};
  std::vector<MPI_Request> requests(4);
  return time_per_step([&](int) {
    for (int side = 0; side < 2; ++side) {
      const std::ptrdiff_t offset = std::ptrdiff_t{side} * bytes;
      MPI_Irecv(in.data() + offset, bytes, MPI_BYTE, neighbours[side], side, MPI_COMM_WORLD, &requests[side]);
      MPI_Isend(out.data() + offset, bytes, MPI_BYTE, neighbours[side], 1 - side, MPI_COMM_WORLD, &requests[2 + side]);
    }
    wait_for(requests);
  });
}

// Each message, when they come in the reverse order of so many posted receives.
double posted(int depth) {
  std::vector<double> values(depth);
  std::vector<MPI_Request> requests(depth);
  const bool is_sender = rank() == 0;
  return time_per_step([&](int) {
           if (is_sender) {
             receive(nullptr, 0, 1);
             for (int tag = depth; tag-- > 0;) send(&values[tag], 8, 1, tag);
             return;
           }
           for (int tag = 0; tag < depth; ++tag) {
             MPI_Irecv(&values[tag], 8, MPI_BYTE, 0, tag, MPI_COMM_WORLD, &requests[tag]);
           }
           send(nullptr, 0, 0);
           wait_for(requests);
         }) /
         depth;
}

// Each message, when so many have come and are then received newest first.
double unexpected(int depth) {
  std::vector<double> values(depth + 1);
  std::vector<MPI_Request> requests(depth + 1);
  const bool is_sender = rank() == 0;
  return time_per_step([&](int) {
           if (is_sender) {
             for (int tag = 0; tag <= depth; ++tag) {
               MPI_Isend(&values[tag], 8, MPI_BYTE, 1, tag, MPI_COMM_WORLD, &requests[tag]);
             }
             wait_for(requests);
             return receive(nullptr, 0, 1);
           }
           for (int tag = depth; tag >= 0; --tag) receive(&values[tag], 8, 0, tag);
           send(nullptr, 0, 0);
         }) /
         depth;
}

}  // namespace

Cases point_to_point_cases() {
  return {{"latency", latency}, {"relay", relay},   {"stream", stream},        {"strided", strided},
          {"halo", halo},       {"posted", posted}, {"unexpected", unexpected}};
}

}  // namespace bench
