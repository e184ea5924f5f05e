#pragma once

#include <optional>
#include <string>

#include "manager/cluster/channel.hpp"
#include "manager/net/local_endpoint.hpp"

// Talking to the mpiexec of a job that was started on this machine.
namespace tessera::mpictl {

// Nothing if there is no such job, or if it is another user's and we are no administrator.
std::optional<manager::LocalConnection> connect_to_job(const std::string& id);

// Gives the answer to the connection's one request. Throws as the channel does.
manager::Task<manager::Frame> ask_job(manager::Channel& channel, manager::Frame request, int seconds);

}  // namespace tessera::mpictl
