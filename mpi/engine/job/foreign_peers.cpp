#include "mpi/engine/job/foreign_peers.hpp"

#include "mpi/engine/engine.hpp"

namespace tessera::mpi {

std::string public_address() { return engine().transports.address(Transports::Audience::any_job); }

void learn_address(ProcessName name, std::string address) {
  if (job_id_of(name) != job().id) engine().peers.find(name).address = std::move(address);
}

std::optional<std::string> loss_of(ProcessName name) {
  PeerRecord& peer = engine().peers.find(name);
  const Link& link = peer.connected_link();
  if (peer.is_lost()) return peer.loss;
  if (name != job().self() && !Transports::still_reaches(link.transport(), peer.address)) return "it has ended";
  return std::nullopt;
}

void flush_foreign_peers() {
  for (const Ref<PeerRecord>& peer : engine().peers.all()) {
    if (peer->is_foreign) wait_until([&] { return !peer->link.has_unsent_frames(); });
  }
}

}  // namespace tessera::mpi
