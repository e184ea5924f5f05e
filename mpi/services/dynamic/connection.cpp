#include "mpi/services/dynamic/connection.hpp"

#include <fmt/format.h>

#include "core/config/settings.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/services/communicators/bridge.hpp"
#include "mpi/services/communicators/circle.hpp"
#include "mpi/services/communicators/properties.hpp"
#include "mpi/services/dynamic/ports.hpp"

namespace tessera::mpi {

Ref<Communicator> accept_connection(Communicator& comm, int root, std::string_view port, const Info* info) {
  return bridge(comm, root, [&] {
    const std::int64_t seconds = integer_hint(info, "timeout").value_or(0);
    return answer_port(port, impatience_after(seconds, fmt::format("nobody connected within {} s", seconds)));
  });
}

Ref<Communicator> connect_to_port(Communicator& comm, int root, std::string_view port, const Info* info) {
  return bridge(comm, root, [&] {
    const std::int64_t seconds = integer_hint(info, "timeout").value_or(settings().number("connect.timeout"));
    return call_port(port, impatience_after(seconds, fmt::format("the connection was not accepted within {} s (see the "
                                                                 "setting connect.timeout)",
                                                                 seconds)));
  });
}

// Once all have come here, every message has been matched, and nobody needs anything more of the others.
void disconnect(Communicator& comm) {
  const Ref<Communicator> kept(comm);
  give_up(comm);
  std::vector<char> arrivals;
  Circle(comm).share(char{}, arrivals).wait();
  comm.connection().dissolve();
}

}  // namespace tessera::mpi
