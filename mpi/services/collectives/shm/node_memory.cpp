#include "mpi/services/collectives/shm/node_memory.hpp"

#include <tessera/transport.h>

#include <array>

#include "mpi/services/collectives/selection/selection.hpp"
#include "mpi/services/collectives/values.hpp"

namespace tessera::mpi::coll {

// The maker attaches like all others and then drops the original, which may hold a file descriptor.
std::optional<SharedRegion> share_memory(const Team& node, std::size_t bytes, bool is_willing) {
  const std::optional<SharedRegion> original =
      node.rank() == 0 && is_willing ? SharedRegion::try_make(bytes) : std::nullopt;
  std::array<char, TESSERA_ADDRESS_MAX + 1> name{};
  if (original) original->name().copy(name.data(), name.size() - 1);
  bcast(node, bytes_of(name), 0).wait();

  std::optional<SharedRegion> region = is_willing ? SharedRegion::try_attach(name.data(), bytes) : std::nullopt;
  int have_all = region ? 1 : 0;
  const Operation& both = Operation::predefined(PredefinedOperation::land);
  allreduce(node, Reduction(&have_all, &have_all, 1, Datatype::predefined(PredefinedType::int_), both)).wait();
  if (have_all == 0) region.reset();
  return region;
}

}  // namespace tessera::mpi::coll
