#include "mpi/services/memory.hpp"

#include <algorithm>
#include <bit>
#include <iterator>
#include <map>
#include <new>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/shared_memory.hpp"

namespace tessera::mpi {
namespace {

constexpr std::int64_t kCacheLine = 64;
constexpr std::int64_t kPageBytes = 4096;

// A shared allocation costs several system calls and holds a file descriptor. And the system refuses none for its
// size, so one that it might not be able to back goes to the heap.
constexpr std::int64_t kSmallestShared = std::int64_t{32} << 10;
constexpr std::int64_t kLargestShared = std::int64_t{1} << 30;
constexpr std::size_t kMostShared = 64;

struct Shared {
  SharedRegion region;
  std::int64_t bytes;
};

// Never destroyed: a program's exit handlers may still call MPI.
std::map<void*, std::align_val_t>& allocations() {
  static auto* const map = new std::map<void*, std::align_val_t>;
  return *map;
}

std::map<std::int64_t, Shared>& shared_allocations() {
  static auto* const map = new std::map<std::int64_t, Shared>;
  return *map;
}

std::int64_t alignment_in(const Info* hints) {
  return std::max(integer_hint(hints, "mpi_minimum_memory_alignment").value_or(kCacheLine), kCacheLine);
}

}  // namespace

void* allocate_memory(std::int64_t bytes, const Info* hints) {
  const bool is_worth_sharing = bytes >= kSmallestShared && bytes <= kLargestShared && job().size > 1 &&
                                alignment_in(hints) <= kPageBytes && shared_allocations().size() < kMostShared;
  if (!is_worth_sharing || !SharedRegion::is_available()) return allocate_private_memory(bytes, hints);
  try {
    SharedRegion region(static_cast<std::size_t>(bytes));
    void* const base = region.data();
    shared_allocations().emplace(address_of(base), Shared{std::move(region), bytes});
    return base;
  } catch (const Error&) {
    return allocate_private_memory(bytes, hints);
  }
}

SharedAllocation shared_allocation_of(Run memory) {
  const auto next = shared_allocations().upper_bound(memory.displacement);
  if (memory.size == 0 || next == shared_allocations().begin()) return {};
  const auto& [address, shared] = *std::prev(next);
  if (memory.size > address + shared.bytes - memory.displacement) return {};
  return {{address, shared.bytes}, shared.region.name()};
}

void* allocate_private_memory(std::int64_t bytes, const Info* hints) {
  const std::align_val_t alignment{std::bit_ceil(static_cast<std::size_t>(alignment_in(hints)))};
  void* const base = operator new(static_cast<std::size_t>(bytes), alignment, std::nothrow);
  if (base == nullptr) fail(ErrorClass::no_mem, "{} bytes could not be allocated", bytes);
  allocations().emplace(base, alignment);
  return base;
}

void free_memory(void* base) {
  if (base == nullptr || shared_allocations().erase(address_of(base)) > 0) return;
  const auto allocation = allocations().extract(base);
  if (!allocation) fail(ErrorClass::base, "argument base is {}, which is not memory from MPI_Alloc_mem", base);
  operator delete(base, allocation.mapped());
}

}  // namespace tessera::mpi
