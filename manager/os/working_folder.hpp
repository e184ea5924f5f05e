#pragma once

#include <string>

namespace tessera::manager {

// By the shell's own name for it, since a path through a link is the one that other nodes are likely to have too.
// Throws std::system_error if it has been removed.
std::string working_folder();

}  // namespace tessera::manager
