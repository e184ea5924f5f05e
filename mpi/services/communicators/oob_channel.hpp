#pragma once

#include <string>
#include <string_view>

#include "mpi/objects/communicator.hpp"

namespace tessera::mpi {

// An out-of-band channel to one process, for processes that are still making their communicator.
struct OobChannel {
  static OobChannel within(const Communicator& comm, int rank, int tag, Traffic traffic);
  // Needs no communicator. Both ends must give the same purpose.
  static OobChannel bootstrap(ProcessName process, std::string_view purpose);

  // These block.
  void send(std::string_view text) const;
  std::string receive() const;
  std::string exchange(std::string_view text) const;

  ProcessName process;
  Envelope to;
  Envelope from;
};

}  // namespace tessera::mpi
