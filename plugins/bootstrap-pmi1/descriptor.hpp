#pragma once

#include <string>

namespace tessera::bootstrap_pmi1 {

// The socket that PMI_FD stands for, which this process now has to itself; or -1 if a process that it descends from
// is the rank. Under our own agent it need not have been inherited. Throws if there is none.
int claim_descriptor(const std::string& pmi_fd);

}  // namespace tessera::bootstrap_pmi1
