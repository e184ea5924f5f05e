// The engine's own side of the records behind peer_named and contact_card.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mpi/engine/process.hpp"

namespace tessera::mpi {

// Before the first record is made.
void set_credit_per_peer(std::int64_t credit);
// The job's other ranks can have it after the manager's next fence.
void publish_contact_card(const std::string& card);

std::vector<const Peer*> known_peers();

}  // namespace tessera::mpi
