// Reads sysfs rather than asking hwloc, which every rank would otherwise have to load when it starts.
#include <fmt/format.h>
#include <sched.h>

#include <filesystem>
#include <fstream>

#include "mpi/services/environment/hardware.hpp"
#include "support/text.hpp"

namespace tessera::mpi {
namespace {

// The first number in a file. In a list of processors, that is the lowest.
std::optional<std::int64_t> first_number(const std::filesystem::path& file) {
  std::int64_t number = 0;
  if (std::ifstream(file) >> number) return number;
  return std::nullopt;
}

std::optional<std::int64_t> cache_of(const std::filesystem::path& processor, int level) {
  for (int index = 0;; ++index) {
    const std::filesystem::path cache = processor / fmt::format("cache/index{}", index);
    const std::optional<std::int64_t> its_level = first_number(cache / "level");
    if (!its_level) return std::nullopt;
    if (its_level == level) return first_number(cache / "shared_cpu_list");
  }
}

std::optional<std::int64_t> numa_node_of(const std::filesystem::path& processor) {
  constexpr std::string_view kPrefix = "node";
  std::error_code unreadable;
  for (const auto& entry : std::filesystem::directory_iterator(processor, unreadable)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kPrefix)) return parse_integer(name.substr(kPrefix.size()));
  }
  return std::nullopt;
}

std::optional<std::int64_t> instance_of(int processor, Resource resource) {
  const std::filesystem::path folder = fmt::format("/sys/devices/system/cpu/cpu{}", processor);
  switch (resource) {
    case Resource::machine:
      return 0;
    case Resource::package:
      return first_number(folder / "topology/core_siblings_list");
    case Resource::numa_node:
      return numa_node_of(folder);
    case Resource::l3_cache:
      return cache_of(folder, 3);
    case Resource::l2_cache:
      return cache_of(folder, 2);
    case Resource::l1_cache:
      return cache_of(folder, 1);
    case Resource::core:
      return first_number(folder / "topology/thread_siblings_list");
    case Resource::hardware_thread:
      break;
  }
  return processor;
}

}  // namespace

std::optional<std::int64_t> enclosing_instance(Resource resource) {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return std::nullopt;
  std::optional<std::int64_t> common;
  for (int processor = 0; processor < CPU_SETSIZE; ++processor) {
    if (!CPU_ISSET(processor, &allowed)) continue;
    const std::optional<std::int64_t> instance = instance_of(processor, resource);
    if (!instance || (common && common != instance)) return std::nullopt;
    common = instance;
  }
  return common;
}

}  // namespace tessera::mpi
