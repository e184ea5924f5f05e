#pragma once

#include "tools/mpictl/web/children.hpp"
#include "tools/mpictl/web/router.hpp"
#include "tools/mpictl/web/server.hpp"

namespace tessera::mpictl::console {

// Does what the router has decided.
manager::Task<Reply> perform(Action action, Children& children);

}  // namespace tessera::mpictl::console
