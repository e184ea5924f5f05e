// Data of any size passes through the shared-memory buffer as a pipeline of chunks.
#pragma once

#include <algorithm>
#include <cstddef>

#include "mpi/services/collectives/shm/buffer.hpp"

namespace tessera::mpi::coll::shm {

// One step's part of the data. A slot has segments of equal size: one for all readers, or one for each.
struct Chunk {
  std::size_t slot_bytes() const { return segments * bytes; }
  bool is_inline() const { return slot_bytes() <= ShmBuffer::kInlineBytes; }
  // How much of it a block has that may be shorter than the longest.
  std::size_t bytes_of(const Buffer& block) const {
    return std::min(bytes, block.bytes - std::min(block.bytes, offset));
  }

  void pack(const Buffer& block, std::byte* segment) const { block.copy_in(offset, segment, bytes_of(block), holder); }
  void unpack(const std::byte* segment, const Buffer& block) const {
    is_swapped ? block.copy_out(offset, segment, bytes_of(block)) : block.unpack(offset, segment, bytes_of(block));
  }

  Step step;
  std::size_t offset;
  std::size_t bytes;
  std::size_t segments;
  bool is_swapped = false;                    // its reader will be the next to fill its slot
  CacheOwner holder = CacheOwner::this_core;  // of the slot that it is being written to
};

[[noreturn, gnu::cold]] void reject_size(int writer, std::size_t published, std::size_t expected);

// Who writes, and who reads.
enum class Flow { from_one, all_to_all, other };

inline Flow towards_root(const ShmBuffer& buffer) { return buffer.size() == 2 ? Flow::from_one : Flow::other; }

class Pipeline {
 public:
  // Each segment carries `total` bytes in all, and never a part of a `unit`.
  Pipeline(ShmBuffer& buffer, Flow flow, std::size_t total, int segments = 1, std::size_t unit = 1)
      : buffer_(buffer),
        flow_(flow),
        total_(total),
        announced_(total),
        segments_(static_cast<std::size_t>(segments)),
        chunk_(total) {
    if (total * segments_ > kLargestUncut) cut(unit);
    first_ = buffer.take_steps(steps_);
  }

  // The size on which the ranks must agree, if it is not the total: a slice could pass for another rank's whole.
  void announce(std::size_t bytes) { announced_ = bytes; }

  std::size_t steps() const { return steps_; }
  Chunk chunk(std::size_t index) const {
    const std::size_t offset = std::min(index * chunk_, total_);
    return {first_ + index, offset, std::min(chunk_, total_ - offset), segments_,
            flow_ == Flow::all_to_all && buffer_.size() == 2};
  }

  template <class Write>
  void publish(Chunk chunk, const Write& write) const {
    buffer_.make_room(chunk.step, chunk.slot_bytes());
    if (!chunk.is_inline()) chunk.holder = buffer_.note_write(slot_of(chunk, buffer_.rank()));
    std::byte* const slot = data(chunk, buffer_.rank());
    write(chunk, slot);
    if (!chunk.is_inline() && chunk.holder == CacheOwner::this_core && !buffer_.is_oversubscribed()) {
      demote_lines(slot, chunk.slot_bytes());
    }
    buffer_.publish(chunk.step, announced_);
  }

  // Waits for the writer's flag.
  std::byte* segment(const Chunk& chunk, int writer, int index = 0) const {
    const std::size_t published = buffer_.await_flag(writer, chunk.step);
    if (published != announced_) [[unlikely]] {
      buffer_.finish(first_ + steps_ - 1);
      reject_size(writer, published, announced_);
    }
    if (!chunk.is_inline()) buffer_.note_read(slot_of(chunk, writer));
    return data(chunk, writer) + static_cast<std::size_t>(index) * chunk.bytes;
  }

  // `write(chunk, slot)` fills a slot, and `read(chunk)` takes what it needs with segment().
  template <class Write>
  void only_write(const Write& write) const {
    for (std::size_t index = 0; index < steps_; ++index) {
      publish(chunk(index), write);
      buffer_.finish(first_ + index);
    }
  }

  template <class Read>
  void only_read(const Read& read) const {
    for (std::size_t index = 0; index < steps_; ++index) {
      read(chunk(index));
      buffer_.finish(first_ + index);
    }
  }

  // For when every rank reads every other's data. A chunk is written before it is read, so data may be in place.
  template <class Write, class Read>
  void write_and_read(const Write& write, const Read& read) const {
    const std::size_t lead = buffer_.is_oversubscribed() ? ShmBuffer::kLead : 2;
    buffer_.exchange(
        first_, steps_, lead, [&](std::size_t index) { publish(chunk(index), write); },
        [&](std::size_t index) { read(chunk(index)); });
  }

 private:
  static constexpr std::size_t kLargestUncut = 4096;

  void cut(std::size_t unit);

  // It is fastest to write to cache lines that one was the last to read. So successive roots use the same slots,
  // and two ranks that both write swap theirs each time the ring wraps.
  std::size_t slot_of(const Chunk& chunk, int writer) const {
    const int lap = buffer_.size() == 2 ? static_cast<int>(chunk.step / ShmBuffer::kSlots % 2) : 0;
    const int index = flow_ == Flow::from_one ? lap : flow_ == Flow::all_to_all ? writer ^ lap : writer;
    return ShmBuffer::slot_number(index, chunk.step);
  }
  std::byte* data(const Chunk& chunk, int writer) const {
    return chunk.is_inline() ? buffer_.inline_data(writer, chunk.step) : buffer_.slot(slot_of(chunk, writer));
  }

  ShmBuffer& buffer_;
  Flow flow_;
  std::size_t total_;
  std::size_t announced_;
  std::size_t segments_;
  std::size_t chunk_;
  std::size_t steps_ = 1;
  Step first_;
};

}  // namespace tessera::mpi::coll::shm
