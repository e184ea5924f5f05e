#pragma once

#include <cstddef>
#include <vector>

#include "mpi/base/pool.hpp"

namespace tessera::mpi {

template <class T>
struct PoolAllocator {
  using value_type = T;

  PoolAllocator() = default;
  template <class U>
  PoolAllocator(const PoolAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(pool.allocate(count * sizeof(T))); }
  void deallocate(T* items, std::size_t count) { pool.free(items, count * sizeof(T)); }
  bool operator==(const PoolAllocator&) const = default;
};

// For the short lists of one operation. It may only be touched under the engine's lock.
template <class T>
using PooledVector = std::vector<T, PoolAllocator<T>>;

}  // namespace tessera::mpi
