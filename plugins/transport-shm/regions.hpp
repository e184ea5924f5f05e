#pragma once

#include <list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "segment.hpp"
#include "system.hpp"

namespace tessera::shm {

// The memory that the host has shared or attached. Our own is listed in the inbox, while that has room.
class Regions {
 public:
  struct Shared {
    void* memory;
    std::string locator;
  };

  Regions() = default;
  Regions(const Regions&) = delete;
  Regions& operator=(const Regions&) = delete;
  ~Regions();

  Shared share(std::size_t bytes, RegionList& list);
  void* attach(std::string_view locator, std::size_t bytes);
  void detach(const void* memory, RegionList& list);

 private:
  struct Region {
    std::unique_ptr<MemoryFile> file;  // kept open by its maker, for others to find
    Mapping mapping;
  };

  std::list<Region> regions_;
  std::uint64_t serials_ = 0;
};

// A consistent copy of a ListedRegion.
struct FoundRegion {
  std::uint64_t serial;
  std::uint64_t address;
  std::uint64_t bytes;
  decltype(ListedRegion::locator) locator;
};

// The region that holds all those bytes.
std::optional<FoundRegion> find_region(const RegionList& list, std::uint64_t address, std::uint64_t bytes);
bool is_listed(const RegionList& list, std::uint64_t serial);

}  // namespace tessera::shm
