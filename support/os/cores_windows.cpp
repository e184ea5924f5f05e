#include <tessera/windows.hpp>

#include <algorithm>

#include "support/os/cores.hpp"
#include "support/os/processor_groups_windows.hpp"

// A processor's number is 64 times its group, plus its place in the group.
namespace tessera {
namespace {

constexpr std::uint32_t kGroupSize = 64;

void add(Processors& processors, const GROUP_AFFINITY& group) {
  for (std::uint32_t bit = 0; bit < kGroupSize; ++bit) {
    if ((group.Mask >> bit & 1) != 0) processors.push_back(group.Group * kGroupSize + bit);
  }
}

}  // namespace

std::vector<Processors> processors_of_each(LOGICAL_PROCESSOR_RELATIONSHIP kind, int cache_level) {
  using Record = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;
  DWORD bytes = 0;
  GetLogicalProcessorInformationEx(kind, nullptr, &bytes);
  std::vector<std::byte> records(bytes);
  if (!GetLogicalProcessorInformationEx(kind, reinterpret_cast<Record*>(records.data()), &bytes)) return {};
  std::vector<Processors> found;
  for (DWORD offset = 0; offset < bytes;) {
    const auto& record = *reinterpret_cast<const Record*>(records.data() + offset);
    offset += record.Size;
    if (kind == RelationNumaNode) {
      add(found.emplace_back(), record.NumaNode.GroupMask);
    } else if (kind != RelationCache) {
      Processors& processors = found.emplace_back();
      const GROUP_AFFINITY* groups = record.Processor.GroupMask;
      for (WORD i = 0; i < record.Processor.GroupCount; ++i) add(processors, groups[i]);
    } else if (record.Cache.Level == cache_level && record.Cache.Type != CacheInstruction) {
      add(found.emplace_back(), record.Cache.GroupMask);
    }
  }
  return found;
}

// An affinity mask covers one group. A process that has not narrowed it may use all groups.
Processors allowed_processors() {
  Processors allowed;
  GROUP_AFFINITY ours{};
  GetThreadGroupAffinity(GetCurrentThread(), &ours);
  if (DWORD_PTR all = 0; GetProcessAffinityMask(GetCurrentProcess(), &ours.Mask, &all) && ours.Mask != all) {
    add(allowed, ours);
  } else {
    for (const Processors& core : processors_of_each(RelationProcessorCore))
      allowed.insert(allowed.end(), core.begin(), core.end());
    std::ranges::sort(allowed);
  }
  return allowed;
}

int count_cores(const Processors& processors) {
  const auto is_among_them = [&](std::uint32_t thread) { return std::ranges::binary_search(processors, thread); };
  const auto has_one = [&](const Processors& core) { return std::ranges::any_of(core, is_among_them); };
  return static_cast<int>(std::ranges::count_if(processors_of_each(RelationProcessorCore), has_one));
}

int usable_processors() { return std::max(1, static_cast<int>(allowed_processors().size())); }

int usable_cores() { return std::max(1, count_cores(allowed_processors())); }

}  // namespace tessera
