#include "peer_memory.hpp"

#include <cstring>
#include <system_error>

#include "regions.hpp"

namespace tessera::shm {

bool PeerMemory::read(void* local, std::uint64_t remote, std::size_t bytes) {
  const std::byte* const source = view(remote, bytes);
  if (source == nullptr) return knows_its_id_ && read_process(inbox_.owner.process_id, local, remote, bytes);
  std::memcpy(local, source, bytes);
  return true;
}

bool PeerMemory::write(const void* local, std::uint64_t remote, std::size_t bytes) {
  std::byte* const target = view(remote, bytes);
  if (target == nullptr) return knows_its_id_ && write_process(inbox_.owner.process_id, local, remote, bytes);
  std::memcpy(target, local, bytes);
  return true;
}

std::byte* PeerMemory::view(std::uint64_t remote, std::size_t bytes) {
  if (const std::uint32_t removals = inbox_.regions.removals; std::exchange(removals_, removals) != removals) {
    std::erase_if(mappings_, [&](const auto& mapped) { return !is_listed(inbox_.regions, mapped.first); });
  }
  const std::optional<FoundRegion> region = find_region(inbox_.regions, remote, bytes);
  if (!region) return nullptr;
  auto mapped = mappings_.find(region->serial);
  try {
    if (mapped == mappings_.end()) {
      mapped = mappings_.emplace(region->serial, Mapping(MemoryFile(region->locator.data()), 0, region->bytes)).first;
    }
  } catch (const std::system_error&) {
    return nullptr;
  }
  if (mapped->second.size() != region->bytes) return nullptr;
  return mapped->second.data() + (remote - region->address);
}

}  // namespace tessera::shm
