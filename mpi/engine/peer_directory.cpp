#include "mpi/engine/peer_directory.hpp"

#include <list>
#include <unordered_map>

#include "mpi/engine/peer.hpp"

namespace tessera::mpi {
namespace {

struct Run {
  CreditPool credit;
  std::unordered_map<ProcessName, Peer> peers;
};

// The latest run's come last. None is ever destroyed: what the program has not freed still points at them, and it may
// call MPI from its own exit handlers.
auto& runs = *new std::list<Run>;

}  // namespace

void reset_peers(const CreditPool& credit) { runs.push_back({credit, {}}); }

Peer& peer_named(ProcessName name) {
  Run& run = runs.back();
  return run.peers.try_emplace(name, name, run.credit).first->second;
}

std::vector<Peer*> known_peers() {
  std::vector<Peer*> known;
  known.reserve(runs.back().peers.size());
  for (auto& entry : runs.back().peers) known.push_back(&entry.second);
  return known;
}

}  // namespace tessera::mpi
