#include "support/os/this_process.hpp"

#include <tessera/windows.hpp>

namespace tessera {

void fence_all_threads() { FlushProcessWriteBuffers(); }

std::int64_t own_process_id() { return GetCurrentProcessId(); }

}  // namespace tessera
