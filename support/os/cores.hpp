#pragma once

namespace tessera {

// The cores that this process can keep busy: its affinity, capped by any cgroup quota. At least 1.
int usable_cores();

}  // namespace tessera
