// The layout of a rank's shared memory: an inbox, a pool of cells for each of the first processes that send to it, and
// a ring for each of them all. It starts out as zeroes. Words with different writers lie in different pairs of cache
// lines, since processors fetch lines in pairs.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>

namespace tessera::shm {

inline constexpr std::size_t kLineBytes = 64;
inline constexpr std::size_t kApart = 2 * kLineBytes;
inline constexpr std::uint32_t kMostRings = 4096;
inline constexpr std::size_t kInboxBytes = 32 << 10;

inline constexpr std::uint32_t kRingsWithPools = 16;

// Pools of cells are as large as rings. Both start at multiples of 64 KiB, which every system can map.
constexpr std::size_t pool_offset(std::size_t ring_bytes, std::size_t ring) { return (64 << 10) + ring * ring_bytes; }
constexpr std::size_t ring_offset(std::size_t ring_bytes, std::size_t ring) {
  return pool_offset(ring_bytes, kRingsWithPools + ring);
}

// What it takes to wake a process, and to copy from or to its memory.
struct Identity {
  std::uint64_t name;
  std::uint64_t bell;
  std::uint64_t process_id_namespace;  // 0 if it is unknown
  std::uint32_t process_id;
  // Not 0 if it has the barrier that can spare its peers theirs; see Link::announce.
  std::uint32_t has_heavy_fence;
};

// Memory of the owner's that its peers can map. A reader trusts what it has read only if the serial number is then
// still the same, and not 0.
struct ListedRegion {
  std::atomic<std::uint64_t> serial;
  std::uint64_t address;
  std::uint64_t bytes;
  std::array<char, 96> locator;
};

struct RegionList {
  std::atomic<std::uint32_t> length;
  std::atomic<std::uint32_t> removals;
  std::array<ListedRegion, 240> entries;
};

struct Inbox {
  Identity owner;
  std::uint32_t ring_bytes;
  std::uint32_t ring_capacity;
  std::atomic<std::uint32_t> is_closed;  // in good order, and before its file is

  // Whoever finds this set clears it and rings the owner's bell.
  alignas(kApart) std::atomic<std::uint32_t> is_asleep;

  alignas(kApart) std::atomic<std::uint32_t> rings_taken;
  // A bit for each ring that has news, so that a poll need not visit them all.
  std::array<std::atomic<std::uint64_t>, kMostRings / 64> news;

  alignas(kApart) RegionList regions;
};
static_assert(sizeof(Inbox) <= kInboxBytes);

// The state of a copy that a ring's producer makes from its consumer's memory, and in which the consumer may help.
struct SharedCopy {
  std::atomic<std::uint64_t> unclaimed;  // the copy's serial number in the upper half; chunks in the lower
  std::atomic<std::uint32_t> helped;     // chunks that the helper is through with
  std::atomic<std::uint32_t> help_failed;
};

// The ring's lines follow it.
struct alignas(kApart) RingHeader {
  Identity producer;
  // Set for good once the consumer looks at this ring in every poll, and needs no news of it.
  std::atomic<std::uint32_t> is_watched;

  alignas(kApart) std::atomic<std::uint32_t> consumed_lines;
  std::atomic<std::uint32_t> producer_awaits_room;

  alignas(kApart) SharedCopy copy;
};

}  // namespace tessera::shm
