#pragma once

#include <cstdint>
#include <vector>

#include "mpi/engine/protocol/peer.hpp"

namespace tessera::mpi {

// The link from this process to itself, so that such messages need neither a plugin nor a case of their own.
// Frames wait for the ready queue, since their sender is in no state to hear an answer yet.
class Loopback final : public Runnable {
 public:
  explicit Loopback(Peer& self) : self_(self) {}

  LinkHandle handle();

 private:
  static const Transport kTransport;

  void* reserve(std::size_t size);
  void run() override;

  Peer& self_;
  std::vector<std::uint64_t> waiting_;  // each frame follows a word that holds its size
  std::vector<std::uint64_t> delivering_;
};

}  // namespace tessera::mpi
