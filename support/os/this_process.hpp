// What the engine asks of the system about this process as a whole.
#pragma once

#include <cstdint>

namespace tessera {

// Acts as a memory fence in every thread, wherever each has got to.
void fence_all_threads();

// It differs in a forked child.
std::int64_t own_process_id();

}  // namespace tessera
