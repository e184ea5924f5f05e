// The queue that all of a process's senders share, unless they have a ring.
//
// A sender takes a slot from a bitmap, fills it, and pushes it onto a stack. The owner takes the whole stack at once
// and reverses it, which gives the order of the pushes. No step waits for another sender, so one that is descheduled or
// killed halfway holds up nobody.
#pragma once

#include <tessera/transport.h>

#include <algorithm>
#include <utility>

#include "segment.hpp"

namespace tessera::shm {

class Queue {
 public:
  // A frame's data then fills whole lines.
  static constexpr std::size_t kGap = kLineBytes - TESSERA_FRAME_PREFIX;
  static constexpr std::size_t kLargestRecord = kSlotClasses.back().bytes - kGap;

  explicit Queue(Segment segment)
      : base_(segment.base()), bytes_(Segment::bytes_for(segment.ring_bytes())), header_(segment.inbox().queue) {}

  static void* contents_of(QueueNode& slot) { return reinterpret_cast<std::byte*>(&slot) + kGap; }

  // Null if all slots of that size are in use.
  QueueNode* take_slot(std::size_t size) const {
    const std::size_t which = class_for(size);
    const std::optional<std::uint32_t> number = header_.slots[which].take(0, kSlotClasses[which].count);
    if (!number) return nullptr;
    return &node_at(Segment::slots_offset(which) + std::size_t{*number} * kSlotClasses[which].bytes);
  }
  bool has_room(std::size_t size) const {
    return header_.slots[class_for(size)].has_free(kSlotClasses[class_for(size)].count);
  }
  // The sender then looks for room once more, and the owner looks at the flag after it has freed a slot.
  void ask_for_wake_up(std::uint32_t sender) const {
    header_.awaiting_room.set(sender);
    header_.is_room_awaited.store(1);
  }

  // It publishes all that the sender has written before, and is a fence.
  void push(QueueNode& node) const {
    node.next = header_.newest.load(std::memory_order_relaxed);
    for (std::uint32_t newest = node.next; !header_.newest.compare_exchange_weak(newest, offset_of(node));) {
      node.next = newest;
    }
  }

  // The rest is for the owner.
  bool is_empty() const { return header_.newest.load() == 0; }

  // The oldest first. `take` may free the node.
  template <class Take>
  void drain(const Take& take) const {
    std::uint32_t oldest = 0;
    std::size_t count = 0;
    for (std::uint32_t offset = header_.newest.exchange(0); is_node(offset) && count < kMostNodes; ++count) {
      oldest = std::exchange(offset, std::exchange(node_at(offset).next, oldest));
    }
    for (; is_node(oldest) && count > 0; --count) take(node_at(std::exchange(oldest, node_at(oldest).next)));
  }

  // The newest first, leaving them in the queue.
  template <class Look>
  void inspect(const Look& look) const {
    std::uint32_t offset = header_.newest.load();
    for (std::size_t count = 0; is_node(offset) && count < kMostNodes; ++count, offset = node_at(offset).next) {
      look(node_at(offset));
    }
  }

  // Whether the node starts a slot for contents of that size.
  bool is_slot(const QueueNode& node, std::size_t size) const {
    if (size > kLargestRecord) return false;
    const std::size_t which = class_for(size);
    const std::size_t offset = offset_of(node) - Segment::slots_offset(which);
    return offset % kSlotClasses[which].bytes == 0 && offset / kSlotClasses[which].bytes < kSlotClasses[which].count;
  }

  void free_slot(const QueueNode& slot, std::size_t size) const {
    const std::size_t which = class_for(size);
    const std::size_t number = (offset_of(slot) - Segment::slots_offset(which)) / kSlotClasses[which].bytes;
    header_.slots[which].give_back(static_cast<std::uint32_t>(number));
  }

  template <class Wake>
  void wake_senders(const Wake& wake) const {
    if (header_.is_room_awaited.load() == 0) return;
    header_.is_room_awaited.store(0);
    header_.awaiting_room.clear_each(wake);
  }

 private:
  // A list that is any longer has a cycle.
  static constexpr std::size_t kMostNodes = kSlotClasses.size() * kSlotClasses[0].count + kMostSenders + 2 * kRings;

  bool is_node(std::size_t offset) const {
    return offset >= Segment::kInboxBytes && offset % alignof(QueueNode) == 0 && offset + sizeof(QueueNode) <= bytes_;
  }
  static std::size_t class_for(std::size_t size) {
    return static_cast<std::size_t>(
        std::ranges::count_if(kSlotClasses, [size](SlotClass slots) { return slots.bytes < kGap + size; }));
  }
  QueueNode& node_at(std::size_t offset) const { return *reinterpret_cast<QueueNode*>(base_ + offset); }
  std::uint32_t offset_of(const QueueNode& node) const {
    return static_cast<std::uint32_t>(reinterpret_cast<const std::byte*>(&node) - base_);
  }

  std::byte* base_;
  std::size_t bytes_;
  QueueHeader& header_;
};

}  // namespace tessera::shm
