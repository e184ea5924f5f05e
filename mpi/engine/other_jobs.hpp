// Processes of other jobs. They come and go, so losing one is a failure only while this process is tied to it.
#pragma once

#include <optional>
#include <string>

#include "mpi/engine/process.hpp"

namespace tessera::mpi {

// This process's card for them. Asking for it may make the transports listen to other nodes.
std::string public_contact_card();

// Learns the card of a process that is about to be approached or answered, unless one is known.
void meet(ProcessName name, std::string card);

// Each communicator that holds the process counts once.
void tie_to(ProcessName name);
void untie_from(ProcessName name);

// Why the process cannot be reached, if that is so. It may cost a system call.
std::optional<std::string> loss_of(ProcessName name);

// Waits until the transports have taken all frames for them. No fence tells when they have heard what they wait for.
void flush_other_jobs();

}  // namespace tessera::mpi
