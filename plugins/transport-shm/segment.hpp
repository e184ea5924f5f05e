// The layout of a rank's shared memory, whose size does not depend on how many processes send to it:
//
//   inbox | a small record for each sender | registered keys | the queue's slots | a few rings | a few pools of cells
//
// It starts out as zeroes. Words with different writers lie in different pairs of cache lines, since processors fetch
// lines in pairs. Every sender can write all of it, so an index or a length is copied out and checked before use.
#pragma once

#include <array>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace tessera::shm {

inline constexpr std::size_t kLineBytes = 64;
inline constexpr std::size_t kApart = 2 * kLineBytes;

inline constexpr std::uint32_t kMostSenders = 4096;
inline constexpr std::uint32_t kRings = 20;
inline constexpr std::uint32_t kPools = 16;
inline constexpr std::uint32_t kMostRegistrations = 16384;
inline constexpr std::uint32_t kSmallRingBytes = 64 << 10;
inline constexpr std::uint32_t kLargeRingBytes = 512 << 10;

// Numbered things that any process may take, the lowest first, which keeps the memory behind the others untouched.
template <std::uint32_t kCount>
class Bitmap {
 public:
  std::optional<std::uint32_t> take(std::uint32_t first = 0, std::uint32_t end = kCount) {
    for (std::uint32_t number = next_free(first); number < end; number = next_free(number + 1)) {
      if ((words_[number / 64].fetch_or(bit(number)) & bit(number)) == 0) return number;
    }
    return std::nullopt;
  }
  bool has_free(std::uint32_t end) const { return next_free(0) < end; }
  void set(std::uint32_t number) { words_[number / 64].fetch_or(bit(number)); }
  void give_back(std::uint32_t number) { words_[number / 64].fetch_and(~bit(number)); }

  template <class Action>
  void clear_each(const Action& action) {
    for (std::uint32_t word = 0; word < words_.size(); ++word) {
      for (std::uint64_t bits = words_[word].load() != 0 ? words_[word].exchange(0) : 0; bits != 0; bits &= bits - 1) {
        action(word * 64 + static_cast<std::uint32_t>(std::countr_zero(bits)));
      }
    }
  }

 private:
  static std::uint64_t bit(std::uint32_t number) { return std::uint64_t{1} << number % 64; }

  std::uint32_t next_free(std::uint32_t number) const {
    for (; number < kCount; number = number / 64 * 64 + 64) {
      const std::uint64_t taken = words_[number / 64].load() | (bit(number) - 1);
      if (~taken != 0) return number / 64 * 64 + static_cast<std::uint32_t>(std::countr_one(taken));
    }
    return kCount;
  }

  std::array<std::atomic<std::uint64_t>, (kCount + 63) / 64> words_;
};

enum class RecordKind : std::uint32_t {
  // Through a ring or the queue:
  frame,
  cell_ticket,
  copy_invitation,
  // In a ring only:
  skip_to_start,
  // In the queue only:
  join,        // the sender's records continue in a ring
  leave,       // and in the queue again
  close,       // the sender has closed in good order
  disconnect,  // the sender has dropped this process
};

// An entry of the queue: the start of a slot, or else a part of what it is about.
struct QueueNode {
  std::uint32_t next;  // its offset in the file, or 0
  std::uint32_t sender;
  RecordKind kind;
  std::uint32_t size;  // of the contents; for `join`, the number of the ring
};

struct SlotClass {
  std::uint32_t bytes;
  std::uint32_t count;
};
inline constexpr std::array<SlotClass, 3> kSlotClasses{{{256, 2048}, {(4 << 10) + 128, 256}, {(16 << 10) + 128, 128}}};

struct QueueHeader {
  alignas(kApart) std::atomic<std::uint32_t> newest;
  alignas(kApart) std::array<Bitmap<kSlotClasses[0].count>, kSlotClasses.size()> slots;
  alignas(kApart) std::atomic<std::uint32_t> is_room_awaited;
  Bitmap<kMostSenders> awaiting_room;
};

// What it takes to wake a process, and to copy from or to its memory.
struct Identity {
  std::uint64_t name;
  std::uint64_t doorbell;
  std::uint64_t process_id_namespace;  // 0 if it is unknown
  std::uint32_t process_id;
  // Not 0 if it runs a heavy fence before it sleeps, so that senders need none; see Link::wake_peer_if_asleep.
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
  std::uint32_t permanent_rings;         // the first so many are for the owner's own job, and are never given up
  std::atomic<std::uint32_t> is_closed;  // set after its last record, and before its file is closed

  // Whoever finds this set clears it and rings the owner's doorbell.
  alignas(kApart) std::atomic<std::uint32_t> is_asleep;

  alignas(kApart) Bitmap<kRings> rings;
  Bitmap<kPools> pools;
  std::atomic<std::uint32_t> is_ring_wanted;  // by a busy sender that has found none free
  Bitmap<kMostSenders> senders;

  QueueHeader queue;
  alignas(kApart) RegionList regions;
};

// The state of a copy that a sender makes from the owner's memory, and in which the owner may help.
struct SharedCopy {
  std::atomic<std::uint64_t> unclaimed;  // the copy's serial number in the upper half; chunks in the lower
  std::atomic<std::uint32_t> helped;     // chunks that the helper is through with
  std::atomic<std::uint32_t> help_failed;
};

// The sender fills it in before its first node, which publishes it.
struct alignas(kApart) SenderRecord {
  Identity identity;
  std::uint32_t pool;  // one more than the number of its pool of cells, or 0
  QueueNode close;
  alignas(kLineBytes) SharedCopy copy;
};

// The words of a key that is registered now. In a free slot they give no access.
using PublishedKey = std::array<std::atomic<std::uint64_t>, 4>;

// The ring's lines follow it.
struct alignas(kApart) RingHeader {
  QueueNode join;
  QueueNode leave;

  alignas(kApart) std::atomic<std::uint32_t> consumed_lines;
  std::atomic<std::uint32_t> producer_awaits_room;
};

// Where each part lies in a mapping of the whole file. Pools of cells are as large as rings.
class Segment {
 public:
  static constexpr std::size_t kInboxBytes = 64 << 10;
  static_assert(sizeof(Inbox) <= kInboxBytes);

  static constexpr std::size_t kKeysOffset = kInboxBytes + kMostSenders * sizeof(SenderRecord);

  static constexpr std::size_t slots_offset(std::size_t slot_class) {
    std::size_t offset = kKeysOffset + kMostRegistrations * sizeof(PublishedKey);
    for (std::size_t i = 0; i < slot_class; ++i) offset += std::size_t{kSlotClasses[i].bytes} * kSlotClasses[i].count;
    return offset;
  }
  static constexpr std::size_t bytes_for(std::size_t ring_bytes) { return ring_offset(ring_bytes, kRings + kPools); }

  Segment(std::byte* base, std::uint32_t ring_bytes) : base_(base), ring_bytes_(ring_bytes) {}

  std::byte* base() const { return base_; }
  std::uint32_t ring_bytes() const { return ring_bytes_; }
  Inbox& inbox() const { return *reinterpret_cast<Inbox*>(base_); }
  SenderRecord& sender(std::uint32_t number) const {
    return reinterpret_cast<SenderRecord*>(base_ + kInboxBytes)[number];
  }
  PublishedKey& key(std::uint64_t slot) const { return reinterpret_cast<PublishedKey*>(base_ + kKeysOffset)[slot]; }
  std::byte* ring(std::uint32_t number) const { return base_ + ring_offset(ring_bytes_, number); }
  std::byte* pool(std::uint32_t number) const { return ring(kRings + number); }

 private:
  static constexpr std::size_t ring_offset(std::size_t ring_bytes, std::size_t ring) {
    return slots_offset(kSlotClasses.size()) + ring * ring_bytes;
  }

  std::byte* base_;
  std::uint32_t ring_bytes_;
};

}  // namespace tessera::shm
