#include "plugins/transport-tcp/records/record.hpp"

namespace tessera::tcp {

std::span<const std::byte> seal_record(Cipher& cipher, const Chunk& chunk, ChunkPool& pool) {
  const auto size = static_cast<RecordSize>(chunk.size());
  const std::span<std::byte> record = pool.scratch(sealed_size(size));
  std::memcpy(record.data(), &size, sizeof size);
  cipher.seal(chunk.whole(), record.data() + sizeof size);
  return record;
}

std::span<std::byte> RecordReader::room() {
  if (!buffer_) buffer_ = pool_.take_read_buffer();
  if (start_ + sealed_size(kLargestPayload) > buffer_->size()) {
    std::memmove(buffer_->data(), buffer_->data() + start_, end_ - start_);
    end_ -= std::exchange(start_, 0);
  }
  return std::span(*buffer_).subspan(end_);
}

std::optional<Chunk> RecordReader::next() {
  if (start_ == end_) {
    start_ = end_ = 0;
    if (buffer_) pool_.give_back(std::move(buffer_));
  }
  RecordSize size = 0;
  if (has_met_forgery_ || end_ - start_ < sizeof size) return std::nullopt;
  const std::byte* const record = buffer_->data() + start_;
  std::memcpy(&size, record, sizeof size);
  has_met_forgery_ = size > kLargestPayload;
  if (has_met_forgery_ || end_ - start_ < sealed_size(size)) return std::nullopt;

  Chunk chunk = pool_.take(size);
  has_met_forgery_ = !cipher_.open(record + sizeof size, chunk.whole());
  if (has_met_forgery_) return std::nullopt;
  start_ += sealed_size(size);
  return chunk;
}

}  // namespace tessera::tcp
