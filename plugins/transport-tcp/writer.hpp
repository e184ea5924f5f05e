#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <utility>

#include "loans.hpp"
#include "records.hpp"
#include "system.hpp"

namespace tessera::tcp {

// Holds one record until a socket has taken all of it. A body stays where it is.
class Writer {
 public:
  Writer(BufferPool& buffers, Loans& loans) : buffers_(buffers), loans_(loans) {}

  // The place for what follows the header: a frame or a head.
  std::byte* prepare() {
    if (!buffer_) buffer_ = buffers_.take();
    return buffer_->bytes.data() + sizeof(Header);
  }

  void hold(Header header, const void* body = nullptr) {
    buffered_ = {buffer_->bytes.data(), header.buffered_size()};
    std::memcpy(buffered_.data(), &header, sizeof header);
    std::ranges::fill(buffered_.last(header.padding()), std::byte{});
    if (header.kind() == RecordKind::parcel) body_ = {static_cast<const std::byte*>(body), header.size()};
  }

  // Of the record that is to be held next.
  void lend_body() { lender_ = loans_.take(); }

  bool is_empty() const { return buffered_.empty() && body_.empty(); }

  Transfer write_to(Handle socket) {
    const Transfer transfer = transmit_to(socket);
    const std::size_t from_buffer = std::min(transfer.bytes, buffered_.size());
    buffered_ = buffered_.subspan(from_buffer);
    body_ = body_.subspan(transfer.bytes - from_buffer);
    if (buffered_.empty()) buffers_.give_back(std::move(buffer_));
    if (is_empty()) end_loan();
    return transfer;
  }

  void drop() {
    end_loan();
    buffered_ = {};
    body_ = {};
    buffers_.give_back(std::move(buffer_));
  }

 private:
  Transfer transmit_to(Handle socket) {
    if (lender_ != nullptr) return lender_->transmit(socket, buffered_, body_);
    return buffered_.empty() ? transmit(socket, body_) : transmit(socket, buffered_, body_);
  }

  void end_loan() {
    if (std::exchange(lender_, nullptr) != nullptr) loans_.give_back(is_empty());
  }

  BufferPool& buffers_;
  Loans& loans_;
  PageLender* lender_ = nullptr;
  std::unique_ptr<Buffer> buffer_;
  std::span<std::byte> buffered_;
  std::span<const std::byte> body_;
};

}  // namespace tessera::tcp
