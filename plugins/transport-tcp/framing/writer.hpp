#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "plugins/transport-tcp/framing/format.hpp"
#include "plugins/transport-tcp/framing/zero_copy.hpp"
#include "plugins/transport-tcp/streams/stream.hpp"

namespace tessera::tcp {

// Holds one item until the stream has taken all of it. A body stays where it is.
class Writer {
 public:
  Writer(BufferPool& buffers, ZeroCopy& zero_copy) : buffers_(buffers), zero_copy_(zero_copy) {}

  // The place for what follows the header: a frame or a head.
  std::byte* prepare() {
    if (!buffer_) buffer_ = buffers_.take();
    return buffer_->bytes.data() + sizeof(Header);
  }

  void hold(Header header, const void* body = nullptr) {
    buffered_ = {buffer_->bytes.data(), header.buffered_size()};
    std::memcpy(buffered_.data(), &header, sizeof header);
    std::ranges::fill(buffered_.last(header.padding()), std::byte{});
    if (header.has_body()) body_ = {static_cast<const std::byte*>(body), header.size()};
  }

  void splice_next_body() { splicer_ = zero_copy_.take(); }

  bool is_empty() const { return buffered_.empty() && body_.empty(); }

  void write_to(Stream& stream) {
    const std::size_t taken = splicer_ != nullptr ? splicer_->transmit(stream.bare_socket(), buffered_, body_).bytes
                                                  : stream.write(buffered_, body_);
    const std::size_t from_buffer = std::min(taken, buffered_.size());
    buffered_ = buffered_.subspan(from_buffer);
    body_ = body_.subspan(taken - from_buffer);
    if (buffered_.empty()) buffers_.give_back(std::move(buffer_));
    if (is_empty()) release_splicer();
  }

  void drop() {
    release_splicer();
    buffered_ = {};
    body_ = {};
    buffers_.give_back(std::move(buffer_));
  }

 private:
  void release_splicer() {
    if (std::exchange(splicer_, nullptr) != nullptr) zero_copy_.give_back(is_empty());
  }

  BufferPool& buffers_;
  ZeroCopy& zero_copy_;
  Splicer* splicer_ = nullptr;
  std::unique_ptr<Buffer> buffer_;
  std::span<std::byte> buffered_;
  std::span<const std::byte> body_;
};

}  // namespace tessera::tcp
