// On the wire, a record is its payload's size in 4 bytes, and then its chunk, sealed. The tag covers the size too.
#pragma once

#include <optional>

#include "plugins/transport-tcp/records/chunk.hpp"
#include "plugins/transport-tcp/records/cipher.hpp"

namespace tessera::tcp {

using RecordSize = std::uint32_t;

constexpr std::size_t sealed_size(std::size_t payload) {
  return sizeof(RecordSize) + sizeof(RecordHeader) + payload + kTagBytes;
}

// The record lies in the pool's scratch room.
std::span<const std::byte> seal_record(Cipher& cipher, const Chunk& chunk, ChunkPool& pool);

// Turns a connection's bytes into the chunks that its peer has sealed, however they are cut up.
class RecordReader {
 public:
  RecordReader(Cipher cipher, ChunkPool& pool) : cipher_(std::move(cipher)), pool_(pool) {}

  // Where the next bytes go. Call `take` next, even with 0, and then `next` until it gives nothing.
  std::span<std::byte> room();
  void take(std::size_t bytes) { end_ += bytes; }
  std::optional<Chunk> next();

  // Nothing more comes after a record that was not the peer's next.
  bool has_met_forgery() const { return has_met_forgery_; }

 private:
  Cipher cipher_;
  ChunkPool& pool_;
  std::unique_ptr<ChunkPool::ReadBuffer> buffer_;
  std::size_t start_ = 0;  // of what is not yet opened
  std::size_t end_ = 0;
  bool has_met_forgery_ = false;
};

}  // namespace tessera::tcp
