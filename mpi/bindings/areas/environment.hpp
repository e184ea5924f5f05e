// Clocks and versions.
#pragma once

#include <string>

namespace tessera::mpi::bindings {

double wall_time();
double wall_tick();
std::string library_version();

}  // namespace tessera::mpi::bindings
