#include "manager/agent/program_loading.hpp"

namespace tessera::manager {

// Windows has no audit libraries. A rank finds mpi.dll through its PATH.
void choose_mpi_library(Environment&, bool) {}

}  // namespace tessera::manager
