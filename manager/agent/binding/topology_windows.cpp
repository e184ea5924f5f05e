#include <tessera/windows.hpp>

#include <algorithm>

#include "manager/agent/binding/topology.hpp"

// A processor's number is 64 times its group, plus its place in the group.
namespace tessera::manager {
namespace {

constexpr std::uint32_t kGroupSize = 64;

void add(Processors& processors, const GROUP_AFFINITY& group) {
  for (std::uint32_t bit = 0; bit < kGroupSize; ++bit) {
    if ((group.Mask >> bit & 1) != 0) processors.push_back(group.Group * kGroupSize + bit);
  }
}

// The processors of each core, or of each socket.
std::vector<Processors> units(LOGICAL_PROCESSOR_RELATIONSHIP kind) {
  using Record = SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX;
  DWORD bytes = 0;
  GetLogicalProcessorInformationEx(kind, nullptr, &bytes);
  std::vector<std::byte> records(bytes);
  if (!GetLogicalProcessorInformationEx(kind, reinterpret_cast<Record*>(records.data()), &bytes)) return {};
  std::vector<Processors> found;
  for (DWORD offset = 0; offset < bytes;) {
    const auto& record = *reinterpret_cast<const Record*>(records.data() + offset);
    Processors& unit = found.emplace_back();
    const GROUP_AFFINITY* groups = record.Processor.GroupMask;
    for (WORD i = 0; i < record.Processor.GroupCount; ++i) add(unit, groups[i]);
    offset += record.Size;
  }
  return found;
}

bool contains(const Processors& processors, std::uint32_t processor) {
  return std::find(processors.begin(), processors.end(), processor) != processors.end();
}

}  // namespace

Processors allowed_processors() {
  Processors allowed;
  GROUP_AFFINITY ours{};
  GetThreadGroupAffinity(GetCurrentThread(), &ours);
  if (DWORD_PTR all = 0; GetProcessAffinityMask(GetCurrentProcess(), &ours.Mask, &all) && ours.Mask != all) {
    add(allowed, ours);
  } else {
    for (const Processors& core : units(RelationProcessorCore)) allowed.insert(allowed.end(), core.begin(), core.end());
    std::sort(allowed.begin(), allowed.end());
  }
  return allowed;
}

bool cores_may_have_threads() {
  return units(RelationProcessorCore).size() < GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
}

std::vector<Core> scan_cores() {
  const Processors allowed = allowed_processors();
  const std::vector<Processors> all_cores = units(RelationProcessorCore);
  std::vector<Core> cores;
  int socket = 0;
  for (const Processors& package : units(RelationProcessorPackage)) {
    for (Processors threads : all_cores) {
      std::erase_if(threads,
                    [&](std::uint32_t thread) { return !contains(package, thread) || !contains(allowed, thread); });
      if (!threads.empty()) cores.push_back({socket, std::move(threads)});
    }
    ++socket;
  }
  return cores;
}

}  // namespace tessera::manager
