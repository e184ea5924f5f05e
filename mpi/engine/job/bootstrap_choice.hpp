// Which launcher has started this process, and which plugin speaks to it.
#pragma once

#include <tessera/plugin.h>

namespace tessera {
class Settings;
}

namespace tessera::mpi {

// Null if there is no sign of a launcher: a lone process loads no bootstrap plugin. Throws ConfigError.
const tessera_plugin* choose_bootstrap(Settings& settings);

// For a process that has found no launcher. Throws Error if one has started it as one of several all the same.
void refuse_unknown_launcher();

}  // namespace tessera::mpi
