// Each direction of a stream is a sequence of items:
//
//   frame:           header, the frame, padding
//   body:            header, the head of a `send`, padding, its body
//   zero_copy_body:  the same, but the sender's memory is in use until the reader answers with a receipt
//   receipt:         header
//   goodbye:         header
//
// Each item's length is a multiple of 8, so a frame is aligned wherever it lies in the reader's buffer.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace tessera::tcp {

constexpr std::size_t kLargestFrame = (192 << 10) + 64;

enum class ItemKind : std::uint8_t { frame = 1, body, goodbye, zero_copy_body, receipt };

struct Header {
  static constexpr std::uint64_t kCoalesced = 0x80;

  std::uint64_t bits;

  static constexpr Header of(ItemKind kind, std::size_t size = 0, std::size_t head_size = 0) {
    return {std::uint64_t{size} << 16 | std::uint64_t{head_size} << 8 | static_cast<std::uint8_t>(kind)};
  }

  constexpr Header coalesced(bool is) const { return {is ? bits | kCoalesced : bits}; }

  constexpr ItemKind kind() const { return static_cast<ItemKind>(bits & 0x7f); }
  constexpr bool is_coalesced() const { return (bits & kCoalesced) != 0; }
  constexpr std::size_t head_size() const { return bits >> 8 & 0xff; }
  constexpr std::size_t size() const { return bits >> 16; }  // of the frame or the body

  constexpr std::size_t padding() const { return (8 - (head_size() + size()) % 8) % 8; }
  constexpr bool has_body() const { return kind() == ItemKind::body || kind() == ItemKind::zero_copy_body; }
  // All of the item but its body.
  constexpr std::size_t buffered_size() const {
    return sizeof(Header) + padding() + (has_body() ? head_size() : size());
  }
};

struct alignas(64) Buffer {
  std::array<std::byte, 2 * (sizeof(Header) + kLargestFrame)> bytes;
};

// A link holds a buffer only while an item is half read or half written, so a few serve any number of peers.
class BufferPool {
 public:
  std::unique_ptr<Buffer> take() {
    if (spare_.empty()) return std::make_unique_for_overwrite<Buffer>();
    std::unique_ptr<Buffer> buffer = std::move(spare_.back());
    spare_.pop_back();
    return buffer;
  }

  void give_back(std::unique_ptr<Buffer> buffer) {
    if (buffer && spare_.size() < kMostSpare) spare_.push_back(std::move(buffer));
  }

 private:
  static constexpr std::size_t kMostSpare = 16;

  std::vector<std::unique_ptr<Buffer>> spare_;
};

}  // namespace tessera::tcp
