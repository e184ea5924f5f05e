#include "manager/os/power.hpp"

namespace tessera::manager {

Handle keep_machine_awake() { return {}; }

}  // namespace tessera::manager
