#include "mpi/engine/peer_directory.hpp"

#include <list>
#include <unordered_map>

#include "mpi/engine/peer.hpp"

namespace tessera::mpi {
namespace {

using Peers = std::unordered_map<ProcessName, Peer>;

// The latest run's come last. None is ever destroyed: what the program has not freed still points at them, and it may
// call MPI from its own exit handlers.
auto& runs = *new std::list<Peers>(1);
std::int64_t credit = 0;

}  // namespace

void reset_peers(std::int64_t credit_per_peer) {
  if (!runs.back().empty()) runs.emplace_back();
  credit = credit_per_peer;
}

Peer& peer_named(ProcessName name) { return runs.back().try_emplace(name, name, credit).first->second; }

std::vector<Peer*> known_peers() {
  std::vector<Peer*> known;
  known.reserve(runs.back().size());
  for (auto& entry : runs.back()) known.push_back(&entry.second);
  return known;
}

}  // namespace tessera::mpi
