#include "mpi/bindings/areas/environment.hpp"

#include <fmt/format.h>
#include <mpi.h>

#include <abi_traits.hpp>
#include <chrono>

#include "support/os/installation.hpp"

namespace tessera::mpi::bindings {
namespace {

using Seconds = std::chrono::duration<double>;

}  // namespace

double wall_time() { return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

double wall_tick() { return Seconds(std::chrono::steady_clock::duration(1)).count(); }

std::string library_version() {
  return fmt::format("Tessera {}: MPI {}.{} in {}", version(), MPI_VERSION, MPI_SUBVERSION, abi::kName);
}

}  // namespace tessera::mpi::bindings
