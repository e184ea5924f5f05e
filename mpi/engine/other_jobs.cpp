#include "mpi/engine/other_jobs.hpp"

#include "mpi/engine/peer.hpp"
#include "mpi/engine/peer_directory.hpp"
#include "mpi/engine/progress.hpp"
#include "mpi/engine/runtime.hpp"
#include "mpi/engine/transports.hpp"

namespace tessera::mpi {

std::string public_contact_card() { return transports.card(Transports::Audience::any_job); }

void meet(ProcessName name, std::string card) {
  if (job_id_of(name) == job().id) return;
  Peer& peer = peer_named(name);
  if (peer.card.empty()) peer.card = std::move(card);
}

void tie_to(ProcessName name) {
  Peer& peer = peer_named(name);
  if (!peer.loss.empty()) lose_peer(name, peer.loss);
  ++peer.ties;
}

void untie_from(ProcessName name) {
  Peer& peer = peer_named(name);
  if (--peer.ties == 0) peer.receive_credit.write_off();
}

std::optional<std::string> loss_of(ProcessName name) {
  Peer& peer = peer_named(name);
  const Route& route = peer.route();
  if (!peer.loss.empty()) return peer.loss;
  if (!transports.still_reaches(route, peer.card)) return "it has ended";
  return std::nullopt;
}

void flush_other_jobs() {
  for (const Peer* peer : known_peers()) {
    if (job_id_of(peer->name()) != job().id) wait_until([&] { return !peer->has_unsent_frames(); });
  }
}

}  // namespace tessera::mpi
