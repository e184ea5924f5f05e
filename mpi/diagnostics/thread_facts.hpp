// What only the system knows of this process's threads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "protocol/wait_report.hpp"

namespace tessera::mpi {

struct StackFrame {
  waits::CodeAddress address;  // within the call instruction
  std::string function;        // only in this library, and only if that exports it
  bool is_ours = false;
};

// The calling thread's, from the innermost.
std::vector<StackFrame> stack_frames();

// But for those of plugins.
std::optional<int> count_threads();

}  // namespace tessera::mpi
