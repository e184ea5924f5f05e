#include "mpi/engine/process_calls.hpp"

#include <tessera/windows.hpp>

namespace tessera::mpi {

void fence_all_threads() { FlushProcessWriteBuffers(); }

std::int64_t own_process_id() { return GetCurrentProcessId(); }

}  // namespace tessera::mpi
