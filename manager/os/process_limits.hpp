#pragma once

#include <cstdint>

namespace tessera::manager {

// What a job's ranks take over from mpiexec's process, wherever they run. Windows has neither.
struct ProcessLimits {
  static constexpr std::int32_t kUnknown = -1;

  std::int32_t umask = kUnknown;
  std::int64_t stack_bytes = kUnknown;  // the soft limit; the largest number for none
};

// Call it before any thread starts: the umask cannot be read without changing it.
ProcessLimits own_limits();
// For this process and its later children, as far as its hard limits allow.
void adopt_limits(const ProcessLimits& limits);

}  // namespace tessera::manager
