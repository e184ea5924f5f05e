#include "mpi/engine/peer_directory.hpp"

#include <unordered_map>

#include "mpi/engine/error.hpp"
#include "mpi/engine/peer.hpp"
#include "mpi/engine/pmi_client.hpp"
#include "mpi/engine/runtime.hpp"

namespace tessera::mpi {
namespace {

// Never destroyed, for a program may call MPI from its own exit handlers.
auto& peers = *new std::unordered_map<ProcessName, Peer>;
std::int64_t credit_per_peer = 0;

std::string card_key(int rank) { return fmt::format("card-{}", rank); }

}  // namespace

void set_credit_per_peer(std::int64_t credit) { credit_per_peer = credit; }

Peer& peer_named(ProcessName name) { return peers.try_emplace(name, name, credit_per_peer).first->second; }

std::vector<const Peer*> known_peers() {
  std::vector<const Peer*> known;
  known.reserve(peers.size());
  for (const auto& entry : peers) known.push_back(&entry.second);
  return known;
}

void publish_contact_card(const std::string& card) {
  learn_contact_card(job().self(), card);
  if (manager() != nullptr) manager()->put(card_key(job().rank), card);
}

std::string contact_card(ProcessName name) {
  std::string& card = peer_named(name).card;
  if (card.empty() && job_id_of(name) == job().id) card = manager()->get(card_key(rank_of(name))).value_or("");
  if (card.empty()) fail(ErrorClass::intern, "its address is unknown");
  return card;
}

void learn_contact_card(ProcessName name, std::string card) { peer_named(name).card = std::move(card); }

}  // namespace tessera::mpi
