#include "mpi/services/dynamic/connection.hpp"

#include <fmt/format.h>

#include "core/config/settings.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/services/communicators/bootstrap_group.hpp"
#include "mpi/services/communicators/intercommunicators.hpp"
#include "mpi/services/communicators/properties.hpp"
#include "mpi/services/dynamic/ports.hpp"

namespace tessera::mpi {

Ref<Communicator> accept_connection(Communicator& comm, int root, std::string_view port, const Info* info) {
  const auto reach = [&] {
    const std::int64_t seconds = integer_hint(info, "timeout").value_or(0);
    return accept_on_port(port, {seconds, fmt::format("nobody connected within {} s", seconds)});
  };
  return create_intercommunicator(comm, root, {reach});
}

Ref<Communicator> connect_to_port(Communicator& comm, int root, std::string_view port, const Info* info) {
  const auto reach = [&] {
    const std::int64_t seconds = integer_hint(info, "timeout").value_or(settings().number("connect.timeout"));
    return request_connection(
        port, {seconds,
               fmt::format("the connection was not accepted within {} s (see the setting connect.timeout)", seconds)});
  };
  return create_intercommunicator(comm, root, {reach});
}

// Once all have come here, every message has been matched, and nobody needs anything more of the others.
void disconnect(Communicator& comm) {
  const Ref<Communicator> kept(comm);
  free_communicator(comm);
  std::vector<char> arrivals;
  BootstrapGroup(comm).allgather(char{}, arrivals).wait();
  comm.connection().dissolve();
}

}  // namespace tessera::mpi
