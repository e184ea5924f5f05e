#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace tessera::tcp {

// The start of every record's plaintext. Positions count the bytes of one direction of a stream.
struct RecordHeader {
  static constexpr std::uint32_t kAsksAnswer = 1;  // at once, and on the same connection

  std::uint64_t position;      // of the payload
  std::uint64_t acknowledged;  // all before this has arrived here
  std::uint64_t limit;         // there is room here for all before this
  std::uint32_t asked_bytes;   // of this connection's records that have asked for an answer, modulo 2^32
  std::uint32_t flags;
};

// With its headers, a record still fits one packet of the 64 KiB that the system handles as one.
constexpr std::size_t kLargestPayload = 63 << 10;
// The most of one direction that is unacknowledged or unread: 3 ms of a 10 Gbit/s link.
constexpr std::size_t kWindow = 4 << 20;

// A record's plaintext: a header, and a payload that may be empty.
class Chunk {
 public:
  Chunk() = default;

  std::span<std::byte> whole() const { return {bytes_.get(), sizeof(RecordHeader) + size_}; }
  std::span<std::byte> payload() const { return whole().subspan(sizeof(RecordHeader)); }
  std::size_t size() const { return size_; }  // of the payload

  RecordHeader header() const {
    RecordHeader header{};
    std::memcpy(&header, bytes_.get(), sizeof header);
    return header;
  }
  void set_header(const RecordHeader& header) { std::memcpy(bytes_.get(), &header, sizeof header); }

 private:
  friend class ChunkPool;

  std::unique_ptr<std::byte[]> bytes_;
  std::size_t size_ = 0;
};

// Keeps large chunks, whose memory the allocator would give back to the system and fault in again.
class ChunkPool {
 public:
  Chunk take(std::size_t size) {
    Chunk chunk;
    chunk.size_ = size;
    if (is_large(size) && !spare_.empty()) {
      chunk.bytes_ = std::move(spare_.back());
      spare_.pop_back();
    } else {
      chunk.bytes_ =
          std::make_unique_for_overwrite<std::byte[]>(sizeof(RecordHeader) + (is_large(size) ? kLargestPayload : size));
    }
    return chunk;
  }

  void give_back(Chunk chunk) {
    if (is_large(chunk.size_) && spare_.size() < kMostSpare) spare_.push_back(std::move(chunk.bytes_));
  }

  // Room to seal one record in, until the next call.
  std::span<std::byte> scratch(std::size_t size) {
    if (scratch_.size() < size) scratch_.resize(size);
    return std::span(scratch_).first(size);
  }

  // A connection holds one of these only while a record is half read.
  using ReadBuffer = std::array<std::byte, 256 << 10>;
  std::unique_ptr<ReadBuffer> take_read_buffer() {
    return spare_read_buffer_ ? std::move(spare_read_buffer_) : std::make_unique_for_overwrite<ReadBuffer>();
  }
  void give_back(std::unique_ptr<ReadBuffer> buffer) { spare_read_buffer_ = std::move(buffer); }

 private:
  static constexpr std::size_t kMostSpare = kWindow / kLargestPayload + 8;

  static bool is_large(std::size_t size) { return size > kLargestPayload / 2; }

  std::vector<std::unique_ptr<std::byte[]>> spare_;
  std::vector<std::byte> scratch_;
  std::unique_ptr<ReadBuffer> spare_read_buffer_;
};

}  // namespace tessera::tcp
