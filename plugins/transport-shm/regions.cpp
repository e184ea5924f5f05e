#include "regions.hpp"

#include <algorithm>
#include <span>

namespace tessera::shm {
namespace {

auto used_entries(auto& list) {
  return std::span(list.entries).first(std::min<std::size_t>(list.length, list.entries.size()));
}

}  // namespace

// A program may still read memory from MPI_Alloc_mem after MPI_Finalize.
Regions::~Regions() {
  static auto* const still_mapped = new std::list<Region>;
  for (Region& region : regions_) region.file = nullptr;
  still_mapped->splice(still_mapped->end(), regions_);
}

Regions::Shared Regions::share(std::size_t bytes, RegionList& list) {
  auto file = std::make_unique<MemoryFile>(bytes);
  Mapping mapping(*file, 0, bytes);
  Shared shared{mapping.data(), file->locator()};
  regions_.push_back({std::move(file), std::move(mapping)});

  const auto entry = std::ranges::find_if(list.entries, [](const ListedRegion& listed) { return listed.serial == 0; });
  if (entry == list.entries.end()) return shared;
  std::atomic_thread_fence(std::memory_order_release);
  entry->address = reinterpret_cast<std::uintptr_t>(shared.memory);
  entry->bytes = bytes;
  entry->locator = {};
  shared.locator.copy(entry->locator.data(), entry->locator.size() - 1);
  entry->serial = ++serials_;
  list.length = std::max(list.length.load(), static_cast<std::uint32_t>(entry - list.entries.begin() + 1));
  return shared;
}

void* Regions::attach(std::string_view locator, std::size_t bytes) {
  return regions_.emplace_back(Region{nullptr, Mapping(MemoryFile(locator), 0, bytes)}).mapping.data();
}

void Regions::detach(const void* memory, RegionList& list) {
  for (ListedRegion& entry : used_entries(list)) {
    if (entry.address == reinterpret_cast<std::uintptr_t>(memory) && entry.serial.exchange(0) != 0) ++list.removals;
  }
  regions_.remove_if([&](const Region& region) { return region.mapping.data() == memory; });
}

std::optional<FoundRegion> find_region(const RegionList& list, std::uint64_t address, std::uint64_t bytes) {
  for (const ListedRegion& entry : used_entries(list)) {
    const std::uint64_t serial = entry.serial;
    const std::uint64_t start = entry.address;
    const std::uint64_t length = entry.bytes;
    if (serial == 0 || address < start || address - start > length || bytes > length - (address - start)) continue;
    FoundRegion found{serial, start, length, entry.locator};
    found.locator.back() = '\0';
    std::atomic_thread_fence(std::memory_order_acquire);
    if (entry.serial == serial) return found;
  }
  return std::nullopt;
}

bool is_listed(const RegionList& list, std::uint64_t serial) {
  return std::ranges::any_of(list.entries, [&](const ListedRegion& entry) { return entry.serial == serial; });
}

}  // namespace tessera::shm
