#include "shared_copy.hpp"

#include <algorithm>
#include <thread>

namespace tessera::shm {
namespace {

// Large enough that a system call's own cost vanishes, small enough that a late helper still finds work.
constexpr std::uint64_t kLargestChunk = 512 << 10;
constexpr int kSpinsBeforeYielding = 20'000;

std::uint64_t chunk_bytes(const CopyInvitation& copy) {
  const std::uint64_t pairs = (copy.bytes + 2 * kLargestChunk - 1) / (2 * kLargestChunk);
  return (copy.bytes / (2 * pairs) / kLineBytes + 1) * kLineBytes;
}

std::uint32_t chunk_count(const CopyInvitation& copy) {
  return static_cast<std::uint32_t>((copy.bytes + chunk_bytes(copy) - 1) / chunk_bytes(copy));
}

bool claim_chunk(SharedCopy& state, const CopyInvitation& copy) {
  std::uint64_t seen = state.unclaimed.load(std::memory_order_acquire);
  while (seen >> 32 == copy.serial && static_cast<std::uint32_t>(seen) > 0) {
    if (state.unclaimed.compare_exchange_weak(seen, seen - 1, std::memory_order_acq_rel)) return true;
  }
  return false;
}

void* own_address(std::uint64_t address) {
  return reinterpret_cast<void*>(static_cast<std::uintptr_t>(address));  // NOLINT(performance-no-int-to-ptr)
}

struct Chunk {
  void* local;
  std::uint64_t remote;
  std::uint64_t bytes;
};

// The chunk that lies so many from the reader's end, as one of the two processes sees it.
Chunk chunk_at(const CopyInvitation& copy, std::uint32_t distance, std::uint64_t local, std::uint64_t remote) {
  const std::uint64_t begin =
      (copy.reader_has_front != 0 ? distance : chunk_count(copy) - 1 - distance) * chunk_bytes(copy);
  return {own_address(local + begin), remote + begin, std::min(chunk_bytes(copy), copy.bytes - begin)};
}

bool read_chunk(const CopyInvitation& copy, PeerMemory& owner, std::uint32_t distance) {
  const Chunk chunk = chunk_at(copy, distance, copy.destination, copy.source);
  return owner.read(chunk.local, chunk.remote, chunk.bytes);
}

}  // namespace

void open_copy(SharedCopy& state, const CopyInvitation& copy) {
  state.helped.store(0, std::memory_order_relaxed);
  state.help_failed.store(0, std::memory_order_relaxed);
  // The first chunk is the reader's from the start.
  state.unclaimed.store(copy.serial << 32 | (chunk_count(copy) - 1), std::memory_order_release);
}

bool read_share(SharedCopy& state, const CopyInvitation& copy, PeerMemory& owner) {
  std::uint32_t claimed = 0;
  bool is_permitted = true;
  do {
    is_permitted = is_permitted && read_chunk(copy, owner, claimed);
    ++claimed;
  } while (claimed < chunk_count(copy) && claim_chunk(state, copy));

  for (int spins = 0; state.helped.load(std::memory_order_acquire) != chunk_count(copy) - claimed;) {
    if (spins < kSpinsBeforeYielding) {
      ++spins;
    } else {
      std::this_thread::yield();
    }
  }
  if (state.help_failed.load(std::memory_order_relaxed) == 0) return is_permitted;
  while (is_permitted && claimed < chunk_count(copy)) is_permitted = read_chunk(copy, owner, claimed++);
  return is_permitted;
}

void write_share(SharedCopy& state, const CopyInvitation& copy, PeerMemory& reader) {
  bool is_permitted = true;
  for (std::uint32_t distance = chunk_count(copy) - 1; distance > 0 && is_permitted && claim_chunk(state, copy);
       --distance) {
    const Chunk chunk = chunk_at(copy, distance, copy.source, copy.destination);
    is_permitted = reader.write(chunk.local, chunk.remote, chunk.bytes);
    if (!is_permitted) state.help_failed.store(1, std::memory_order_relaxed);
    state.helped.fetch_add(1, std::memory_order_release);
  }
}

}  // namespace tessera::shm
