#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace tessera {

// The tightest CPU quota on a process, in cores and rounded up. `membership` is the text of its /proc/PID/cgroup, and
// `mount` is where the control groups are mounted.
std::optional<int> cgroup_core_limit(std::string_view membership, const std::string& mount);

}  // namespace tessera
