#pragma once

#include <tessera/windows.hpp>

namespace tessera::winsvc {

// Has the ranks in a job object flush what they have printed. False if one did not in time, as when its pipe is full.
bool ask_for_last_output(HANDLE job);

}  // namespace tessera::winsvc
