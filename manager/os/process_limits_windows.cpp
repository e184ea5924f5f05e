#include "manager/os/process_limits.hpp"

namespace tessera::manager {

ProcessLimits own_limits() { return {}; }

void adopt_limits(const ProcessLimits& /*limits*/) {}

}  // namespace tessera::manager
