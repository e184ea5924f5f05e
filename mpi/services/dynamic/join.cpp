#include "mpi/services/dynamic/join.hpp"

#include <algorithm>
#include <chrono>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/progress/progress.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "mpi/services/communicators/intercommunicators.hpp"
#include "mpi/services/dynamic/port_name.hpp"
#include "mpi/services/dynamic/ports.hpp"
#include "mpi/services/dynamic/user_socket.hpp"

namespace tessera::mpi {
namespace {

// Each side sends the name of a port, padded to this length.
constexpr std::size_t kGreetingBytes = 256;
// For a socket that cannot end a sleep.
constexpr std::chrono::microseconds kFirstRecheck{1'000};
constexpr std::chrono::microseconds kLongestRecheck{500'000};
// Counted from when both sides are known to be in the call.
constexpr std::int64_t kSecondsToJoin = 60;

void await(int socket, SocketUse use) {
  using Clock = std::chrono::steady_clock;
  const auto is_ready = [=] { return is_socket_ready(socket, use); };
  if (const auto handle = handle_to_watch(socket, use)) return wait_until(is_ready, {.handle = *handle});
  for (auto interval = kFirstRecheck; !is_ready(); interval = std::min(2 * interval, kLongestRecheck)) {
    const Clock::time_point end = Clock::now() + interval;
    wait_until([&] { return is_ready() || Clock::now() >= end; }, {.recheck_us = interval.count()});
  }
}

std::string exchange_ports(int socket, std::string ours) {
  ours.resize(kGreetingBytes, ' ');
  // Writing comes before any waiting, since it is what tells that the number is no socket.
  while (!ours.erase(0, write_to_socket(socket, ours).value_or(0)).empty()) await(socket, SocketUse::writing);

  std::string theirs(kGreetingBytes, ' ');
  for (std::span<char> missing = theirs; !missing.empty();) {
    await(socket, SocketUse::reading);
    const std::optional<std::size_t> count = read_from_socket(socket, missing);
    if (count == 0) fail(ErrorClass::other, "the other end closed the socket without calling MPI_Comm_join");
    missing = missing.subspan(count.value_or(0));
  }
  return theirs;
}

OobChannel reach_other_end(int socket) {
  const TemporaryPort ours;
  const std::string theirs = exchange_ports(socket, ours.name());
  const ProcessName other = PortName::parse(theirs).owner;
  if (other == job().self()) fail(ErrorClass::arg, "both ends of the socket are in this process");
  const WaitLimit limit{kSecondsToJoin, "the other end of the socket cannot be reached"};
  return job().self() < other ? accept_on_port(ours.name(), limit) : request_connection(theirs, limit);
}

}  // namespace

Ref<Communicator> join_over_socket(int socket) {
  const auto alone = make_ref<Communicator>(Group::run(job().self(), 1, nullptr), nullptr, take_context_block());
  if (world_model.self != nullptr) alone->set_error_handler(world_model.self->error_handler());
  return create_intercommunicator(*alone, 0, {[socket] { return reach_other_end(socket); }});
}

}  // namespace tessera::mpi
