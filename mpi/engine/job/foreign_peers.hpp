// Processes of other jobs.
#pragma once

#include <optional>
#include <string>

#include "mpi/base/process_name.hpp"

namespace tessera::mpi {

// This process's endpoint address for them: printable, without spaces, and secret. Asking for it may make the
// transports listen to other nodes.
std::string public_address();

// A foreign peer's must be learnt before any message goes to it. It does nothing for a rank of this job.
void learn_address(ProcessName name, std::string address);

// Why the process cannot be reached, if that is so. It may cost a system call.
std::optional<std::string> loss_of(ProcessName name);

// Waits until the transports have taken all frames for them. No fence tells when they have heard what they wait for.
void flush_foreign_peers();

}  // namespace tessera::mpi
