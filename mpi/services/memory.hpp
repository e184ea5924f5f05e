// MPI_Alloc_mem.
#pragma once

#include <cstdint>
#include <string>

#include "mpi/objects/datatypes/layout/type_layout.hpp"
#include "mpi/objects/info.hpp"

namespace tessera::mpi {

inline std::int64_t address_of(const void* memory) { return reinterpret_cast<std::intptr_t>(memory); }

// A large allocation is shared memory if it can be, so that a window on it is reached by loads and stores.
void* allocate_memory(std::int64_t bytes, const Info* hints);
void* allocate_private_memory(std::int64_t bytes, const Info* hints);
void free_memory(void* base);

struct SharedAllocation {
  Run memory;
  std::string name;  // of its SharedRegion
};
// The one that holds all of `memory`, or else an empty one.
SharedAllocation shared_allocation_of(Run memory);

}  // namespace tessera::mpi
