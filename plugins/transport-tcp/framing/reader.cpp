#include "plugins/transport-tcp/framing/reader.hpp"

#include <algorithm>
#include <cstring>

namespace tessera::tcp {
namespace {

// Reading ahead saves a system call, but whatever it catches of a body has to be copied. Frames pass through
// the buffer in any case, so while long ones are coming, a read takes all that fits.
constexpr std::size_t kReadAhead = 33 << 10;

bool is_well_formed(Header header) {
  switch (header.kind()) {
    case ItemKind::frame:
      return header.head_size() == 0 && header.size() > 0 && header.size() <= kLargestFrame;
    case ItemKind::body:
    case ItemKind::zero_copy_body:
      return header.head_size() <= TESSERA_HEAD_MAX;
    case ItemKind::receipt:
    case ItemKind::goodbye:
      return header.head_size() == 0 && header.size() == 0;
  }
  return false;
}

}  // namespace

std::span<std::byte> Reader::room() {
  if (!body_.empty()) return body_;
  if (!buffer_) buffer_ = buffers_.take();
  const std::size_t wanted = missing_ + kReadAhead;
  if (end_ + wanted > buffer_->bytes.size()) {
    std::memmove(buffer_->bytes.data(), buffer_->bytes.data() + start_, end_ - start_);
    end_ -= start_;
    start_ = 0;
  }
  return std::span(buffer_->bytes).subspan(end_, expects_long_frames_ ? std::dynamic_extent : wanted);
}

Reader::Outcome Reader::take(std::size_t bytes, tessera_peer* from) {
  if (!body_.empty()) {
    body_ = body_.subspan(bytes);
    if (body_.empty()) end_body(from);
    return Outcome::more;
  }
  end_ += bytes;
  const Outcome outcome = bytes > 0 ? parse(from) : Outcome::more;
  if (start_ == end_) {
    start_ = end_ = 0;
    buffers_.give_back(std::move(buffer_));
  }
  return outcome;
}

Reader::Outcome Reader::parse(tessera_peer* from) {
  missing_ = 0;
  while (end_ - start_ >= sizeof(Header)) {
    const std::byte* item = buffer_->bytes.data() + start_;
    Header header{};
    std::memcpy(&header, item, sizeof header);
    if (!is_well_formed(header)) return Outcome::malformed;
    if (header.size() > kReadAhead) expects_long_frames_ = header.kind() == ItemKind::frame;
    is_coalesced_ = header.is_coalesced();
    if (end_ - start_ < header.buffered_size()) {
      missing_ = header.buffered_size() - (end_ - start_);
      break;
    }
    start_ += header.buffered_size();
    if (header.kind() == ItemKind::goodbye) return Outcome::goodbye;
    if (header.kind() == ItemKind::frame) {
      events_.deliver(from, item + sizeof header, header.size());
    } else if (header.kind() == ItemKind::receipt) {
      has_receipt_ = true;
    } else if (!begin_body(header, item + sizeof header, from)) {
      return Outcome::no_memory;
    }
  }
  return Outcome::more;
}

bool Reader::begin_body(Header header, const std::byte* head, tessera_peer* from) {
  auto* place = static_cast<std::byte*>(events_.place(from, head, header.head_size(), header.size()));
  if (place == nullptr && header.size() > 0) return false;
  is_body_zero_copy_ = header.kind() == ItemKind::zero_copy_body;
  const std::size_t at_hand = std::min(header.size(), end_ - start_);
  std::copy_n(buffer_->bytes.data() + start_, at_hand, place);
  start_ += at_hand;
  body_ = {place + at_hand, header.size() - at_hand};
  if (body_.empty()) end_body(from);
  return true;
}

void Reader::end_body(tessera_peer* from) {
  if (is_body_zero_copy_) is_receipt_due_ = true;
  events_.placed(from);
}

}  // namespace tessera::tcp
