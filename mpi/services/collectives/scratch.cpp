#include "mpi/services/collectives/scratch.hpp"

#include <algorithm>
#include <array>
#include <new>
#include <utility>

#include "mpi/base/error.hpp"
#include "mpi/base/pool.hpp"
#include "mpi/objects/datatype.hpp"

namespace tessera::mpi {
namespace {

constexpr std::size_t kLargestPooled = 4096;
constexpr std::size_t kLargestKept = std::size_t{8} << 20;
constexpr std::int64_t kLineBytes = 64;
constexpr std::int64_t kMostPadding = 4096;
constexpr std::align_val_t kAlignment{kLineBytes};

struct Spare {
  std::byte* memory = nullptr;
  std::size_t capacity = 0;
};

// Smallest first.
constinit std::array<Spare, 3> spares;

void sort_spares() { std::ranges::sort(spares, {}, &Spare::capacity); }

}  // namespace

std::byte* Scratch::reserve(std::size_t bytes) {
  if (memory_ != nullptr) return memory_;
  capacity_ = std::max<std::size_t>(bytes, 1);
  if (bytes <= kLargestPooled) return memory_ = static_cast<std::byte*>(pool.allocate(capacity_));
  for (Spare& spare : spares) {
    if (spare.capacity < bytes) continue;
    memory_ = std::exchange(spare.memory, nullptr);
    capacity_ = std::exchange(spare.capacity, 0);
    sort_spares();
    return memory_;
  }
  memory_ = static_cast<std::byte*>(operator new(bytes, kAlignment, std::nothrow));
  if (memory_ == nullptr) fail(ErrorClass::no_mem, "{} bytes of temporary memory could not be allocated", bytes);
  return memory_;
}

// A user's operation may assign whole structs, so the base is aligned and there is room for their padding.
std::byte* Scratch::reserve(const Datatype& type, std::int64_t count) {
  const Run span = type.span(count);
  const std::int64_t padding = std::clamp<std::int64_t>(type.extent() - type.true_extent(), 0, kMostPadding);
  const std::int64_t start = (span.displacement - padding) & -kLineBytes;
  return displace(reserve(static_cast<std::size_t>(span.end() + padding - start)), -start);
}

void Scratch::give_back() {
  if (capacity_ <= kLargestPooled) return pool.free(memory_, capacity_);
  if (capacity_ <= kLargestKept && capacity_ > spares.front().capacity) {
    std::swap(memory_, spares.front().memory);
    spares.front().capacity = capacity_;
    sort_spares();
  }
  operator delete(memory_, kAlignment);
}

}  // namespace tessera::mpi
