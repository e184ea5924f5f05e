#include <sys/resource.h>
#include <sys/stat.h>

#include <algorithm>
#include <limits>

#include "manager/os/process_limits.hpp"

namespace tessera::manager {
namespace {

constexpr std::int64_t kUnlimited = std::numeric_limits<std::int64_t>::max();

}  // namespace

ProcessLimits own_limits() {
  const mode_t mask = ::umask(0);
  ::umask(mask);
  rlimit stack{};
  ::getrlimit(RLIMIT_STACK, &stack);
  return {static_cast<std::int32_t>(mask), static_cast<std::int64_t>(std::min<rlim_t>(stack.rlim_cur, kUnlimited))};
}

void adopt_limits(const ProcessLimits& limits) {
  if (limits.umask >= 0) ::umask(static_cast<mode_t>(limits.umask));
  if (limits.stack_bytes < 0) return;
  rlimit stack{};
  ::getrlimit(RLIMIT_STACK, &stack);
  const rlim_t wanted = limits.stack_bytes == kUnlimited ? RLIM_INFINITY : static_cast<rlim_t>(limits.stack_bytes);
  stack.rlim_cur = std::min(wanted, stack.rlim_max);
  ::setrlimit(RLIMIT_STACK, &stack);
}

}  // namespace tessera::manager
