#pragma once

#include "manager/io/handle.hpp"

namespace tessera::manager {

// While the result is open, the machine does not go to sleep for want of input. Only Windows is asked.
Handle keep_machine_awake();

}  // namespace tessera::manager
