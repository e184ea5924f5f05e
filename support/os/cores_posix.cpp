#include <sched.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <set>

#include "support/number_list.hpp"
#include "support/os/cgroup.hpp"
#include "support/os/cores.hpp"
#include "support/text.hpp"

namespace tessera {
namespace {

std::string contents(const std::string& path) {
  std::string text;
  std::getline(std::ifstream(path), text, '\0');
  return text;
}

// `limit` is "QUOTA PERIOD". Where there is no quota it is "max" or -1.
std::optional<int> cores_allowed(const std::string& limit) {
  const auto words = split(limit, ' ');
  if (words.size() != 2) return std::nullopt;
  const std::int64_t quota = parse_integer(words[0]).value_or(0);
  const std::int64_t period = parse_integer(words[1]).value_or(0);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return static_cast<int>((quota + period - 1) / period);
}

std::string version_1_limit(const std::string& folder) {
  return contents(folder + "/cpu.cfs_quota_us") + ' ' + contents(folder + "/cpu.cfs_period_us");
}

int within_quota(int count) {
  return std::max(1,
                  std::min(count, cgroup_core_limit(contents("/proc/self/cgroup"), "/sys/fs/cgroup").value_or(count)));
}

}  // namespace

std::optional<int> cgroup_core_limit(std::string_view membership, const std::string& mount) {
  std::optional<int> tightest;
  for (const std::string& line : split(membership, '\n')) {  // ID:CONTROLLERS:GROUP
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const auto controllers = split(line.substr(first + 1, second - first - 1), ',');
    const bool version_2 = controllers.empty();
    if (!version_2 && std::find(controllers.begin(), controllers.end(), "cpu") == controllers.end()) continue;

    // Every ancestor's quota applies too, and a container may see its own group as the root.
    std::string group = line.substr(second + 1);
    if (group == "/") group.clear();
    while (true) {
      const std::string folder = (version_2 ? mount : mount + "/cpu") + group;
      const auto cores = cores_allowed(version_2 ? contents(folder + "/cpu.max") : version_1_limit(folder));
      if (cores && (!tightest || *cores < *tightest)) tightest = cores;
      const std::size_t slash = group.rfind('/');
      if (slash == std::string::npos) break;
      group.erase(slash);
    }
  }
  return tightest;
}

Processors allowed_processors() {
  std::array<cpu_set_t, kMostProcessors / CPU_SETSIZE> mask{};
  ::sched_getaffinity(0, sizeof mask, mask.data());
  const auto count = static_cast<std::size_t>(CPU_COUNT_S(sizeof mask, mask.data()));
  Processors allowed;
  for (std::uint32_t cpu = 0; allowed.size() < count; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) allowed.push_back(cpu);
  }
  return allowed;
}

// Every job asks, so this reads one file for each core, where loading hwloc's topology takes milliseconds.
int count_cores_in(const std::string& folder, const Processors& processors) {
  if (contents(folder + "/smt/active").starts_with('0')) return static_cast<int>(processors.size());
  std::set<std::uint32_t> counted;
  int cores = 0;
  for (const std::uint32_t cpu : processors) {
    if (counted.contains(cpu)) continue;
    ++cores;
    const std::string list = contents(folder + "/cpu" + std::to_string(cpu) + "/topology/thread_siblings_list");
    if (const auto siblings = parse_number_list(list, kMostProcessors))
      counted.insert(siblings->begin(), siblings->end());
  }
  return cores;
}

int count_cores(const Processors& processors) { return count_cores_in("/sys/devices/system/cpu", processors); }

int usable_processors() { return within_quota(static_cast<int>(allowed_processors().size())); }

int usable_cores() { return within_quota(count_cores(allowed_processors())); }

}  // namespace tessera
