// Free lists for the small, short-lived records of operations. The engine's lock guards them.
#pragma once

#include <array>
#include <cstddef>
#include <new>

namespace tessera::mpi {

class Pool {
 public:
  void* allocate(std::size_t bytes) {
    if (bytes > kLargest) return ::operator new(bytes);
    Shelf& shelf = shelves_[steps(bytes)];
    Block* block = shelf.top;
    if (block == nullptr) return ::operator new(steps(bytes) * kStep);
    shelf.top = block->below;
    if (shelf.top != nullptr) prefetch(*shelf.top);
    shelf.bytes -= steps(bytes) * kStep;
    bytes_ -= steps(bytes) * kStep;
    return block;
  }

  void free(void* memory, std::size_t bytes) {
    if (bytes > kLargest || is_full(shelves_[steps(bytes)])) return ::operator delete(memory);
    Shelf& shelf = shelves_[steps(bytes)];
    shelf.top = new (memory) Block{shelf.top};
    shelf.bytes += steps(bytes) * kStep;
    bytes_ += steps(bytes) * kStep;
  }

 private:
  static constexpr std::size_t kStep = 32;
  static constexpr std::size_t kLargest = 4096;
  // Every size may keep a little. The rest goes to whichever sizes come first, and is enough for a queue of tens of
  // thousands, whose pages malloc would give back to the system and fault in again each time.
  static constexpr std::size_t kShelfBytes = std::size_t{256} << 10;
  static constexpr std::size_t kSharedBytes = std::size_t{24} << 20;
#ifdef __SANITIZE_ADDRESS__
  static constexpr bool kReuses = false;  // Reuse would hide a use after free.
#else
  static constexpr bool kReuses = true;
#endif

  struct Block {
    Block* below;
  };
  struct Shelf {
    Block* top = nullptr;
    std::size_t bytes = 0;
  };

  // The records of a deep queue have left the cache by the time that they are used again.
  static void prefetch(const Block& block) {
    for (const int offset : {0, 64, 128}) __builtin_prefetch(reinterpret_cast<const char*>(&block) + offset, 1);
  }
  static std::size_t steps(std::size_t bytes) { return (bytes + kStep - 1) / kStep; }
  bool is_full(const Shelf& shelf) const { return !kReuses || (shelf.bytes >= kShelfBytes && bytes_ >= kSharedBytes); }

  std::array<Shelf, kLargest / kStep + 1> shelves_{};
  std::size_t bytes_ = 0;
};

inline constinit Pool pool;

// A base for classes, and coroutines' promises, whose `new` draws on the pool.
struct Pooled {
  static void* operator new(std::size_t bytes) { return pool.allocate(bytes); }
  static void operator delete(void* memory, std::size_t bytes) { pool.free(memory, bytes); }
};

}  // namespace tessera::mpi
