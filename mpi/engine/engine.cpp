#include "mpi/engine/engine.hpp"

#include <utility>

namespace tessera::mpi {

void Engine::make_current() {
  current<Engine> = this;
  current<Progress> = &progress;
  current<ProtocolState> = &protocol;
}

void Engine::start(Job own_job, const EngineOptions& options, AddressBook& addresses, Membership& membership) {
  job = std::move(own_job);
  protocol.forced = options.forced;
  // Without credit even the shortest path sends nothing eagerly.
  const bool may_send_eagerly = options.forced.value_or(Protocol::eager) == Protocol::eager;
  protocol.credit = CreditPool(may_send_eagerly ? options.eager_budget : 0, job.size);
  peers.open(addresses, membership);
}

void Engine::open_transport(const tessera_plugin& plugin, const tessera_host* host) {
  const int local_ranks = job.count_local_ranks();
  const tessera_transport_events events = peers.events();
  const tessera_transport_setup setup{sizeof setup, static_cast<tessera_process>(job.self()),
                                      static_cast<std::uint32_t>(local_ranks), job.is_oversubscribed ? 1U : 0U,
                                      &events};
  transports.open(plugin, host, setup, /*is_needed=*/local_ranks < job.size);
}

}  // namespace tessera::mpi
