#pragma once

#include <cstdint>

#include "manager/io/handle.hpp"
#include "manager/os/environment.hpp"

namespace tessera::manager {

// Keeps a rank's end of its PMI channel, so that a program behind a wrapper that closes descriptors can get it again.
// Only a process of this user that has the rank's variables can. On Windows it keeps nothing.
class PmiRecovery {
 public:
  // Adds the variable that says where to ask.
  PmiRecovery(const Handle& ranks_end, Environment& environment);
  PmiRecovery(const PmiRecovery&) = delete;
  PmiRecovery& operator=(const PmiRecovery&) = delete;
  ~PmiRecovery();

 private:
  std::uint64_t inode_ = 0;  // NOLINT(clang-diagnostic-unused-private-field): on Windows
};

}  // namespace tessera::manager
