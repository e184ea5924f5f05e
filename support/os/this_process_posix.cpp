#include "support/os/this_process.hpp"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <chrono>
#include <thread>

namespace tessera {
namespace {

// Two ticks of the slowest scheduler. A running thread is interrupted within one, and that drains its stores.
constexpr std::chrono::milliseconds kTimeToBeInterrupted{20};

bool membarrier(int command) { return syscall(SYS_membarrier, command, 0, 0) == 0; }

}  // namespace

// A container's filter may refuse the system call.
void fence_all_threads() {
  if (membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) && membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  std::this_thread::sleep_for(kTimeToBeInterrupted);
}

std::int64_t own_process_id() { return getpid(); }

}  // namespace tessera
