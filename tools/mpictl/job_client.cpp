#include "tools/mpictl/job_client.hpp"

#include <utility>

#include "manager/cluster/authenticator.hpp"
#include "manager/cluster/job_endpoint.hpp"

namespace tessera::mpictl {

using namespace manager;

std::optional<LocalConnection> connect_to_job(const std::string& id) {
  std::optional<LocalConnection> connection = connect_locally(std::string(kJobEndpointPrefix) + id);
  if (connection && !connection->peer.same_as_ours && !own_user().administrator) connection.reset();
  return connection;
}

Task<Frame> ask_job(Channel& channel, Frame request, int seconds) {
  channel.expect_answers();
  channel.set_deadline(seconds, "and may be suspended");
  co_await greet(channel, TESSERA_AUTH_CALLER, std::string());
  co_await channel.send(std::move(request));
  co_return co_await channel.receive();
}

}  // namespace tessera::mpictl
