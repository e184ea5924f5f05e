#pragma once

#include <cstdint>
#include <string>
#include <vector>

// A processor is what the system schedules on: a hardware thread, where a core has several.
namespace tessera {

// By the system's numbers, in rising order.
using Processors = std::vector<std::uint32_t>;
inline constexpr std::uint32_t kMostProcessors = 8192;

// This process's affinity.
Processors allowed_processors();
// The cores that they belong to.
int count_cores(const Processors& processors);
// Linux only: the same, from a folder like /sys/devices/system/cpu.
int count_cores_in(const std::string& folder, const Processors& processors);

// What this process can keep busy: its affinity, capped by any cgroup quota. At least 1.
int usable_processors();
int usable_cores();

}  // namespace tessera
