#pragma once

#include <cstdint>
#include <vector>

// The processors that this process may run on, by the system's numbers.
namespace tessera::manager {

using Processors = std::vector<std::uint32_t>;

struct Core {
  int socket = 0;
  Processors threads;
};

// Both are quick.
Processors allowed_processors();
bool cores_may_have_threads();

// Socket by socket. It takes milliseconds.
std::vector<Core> scan_cores();

}  // namespace tessera::manager
