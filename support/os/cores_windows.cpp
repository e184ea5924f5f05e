#include <tessera/windows.hpp>

#include <algorithm>
#include <bit>

#include "support/os/cores.hpp"

namespace tessera {

// An affinity mask covers one group of at most 64 processors. A process that has not narrowed it may use them all.
int usable_cores() {
  DWORD_PTR ours = 0;
  DWORD_PTR all = 0;
  const bool is_narrowed = GetProcessAffinityMask(GetCurrentProcess(), &ours, &all) && ours != all;
  return std::max(1,
                  is_narrowed ? std::popcount(ours) : static_cast<int>(GetActiveProcessorCount(ALL_PROCESSOR_GROUPS)));
}

}  // namespace tessera
