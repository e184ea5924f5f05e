#include "manager/cluster/stream_window.hpp"

#include <algorithm>

namespace tessera::manager {
namespace {

// With less than this to acknowledge, the peer has room to spare, and the acknowledgement waits for data to go with.
constexpr std::int64_t kAcknowledgeAfter = StreamWindow::kSize / 4;

}  // namespace

std::size_t StreamWindow::write(std::string_view bytes) {
  bytes = bytes.substr(0, kSize - outgoing_.size());
  outgoing_.insert(outgoing_.end(), bytes.begin(), bytes.end());
  return bytes.size();
}

std::size_t StreamWindow::read(std::span<char> buffer) {
  const std::ptrdiff_t count = std::min(std::ssize(buffer), std::ssize(incoming_));
  std::copy(incoming_.begin(), incoming_.begin() + count, buffer.data());
  incoming_.erase(incoming_.begin(), incoming_.begin() + count);
  taken_ += count;
  return static_cast<std::size_t>(count);
}

bool StreamWindow::has_news(const Cursor& cursor) const {
  if (cursor.has_sent_end) return false;
  return is_closed_ || cursor.sent < written() || cursor.acknowledged < 0 ||
         taken_ - cursor.acknowledged >= kAcknowledgeAfter;
}

service::Segment StreamWindow::next_segment(Cursor& cursor) const {
  service::Segment segment{.offset = std::max(cursor.sent, acknowledged_), .taken = taken_};
  const std::int64_t size = std::min<std::int64_t>(written() - segment.offset, kMaxSegment);
  const auto first = outgoing_.begin() + (segment.offset - acknowledged_);
  segment.bytes.resize(static_cast<std::size_t>(size));
  std::copy(first, first + size, segment.bytes.data());
  segment.is_last = is_closed_ && segment.offset + size == written();
  cursor = {segment.offset + size, taken_, segment.is_last};
  return segment;
}

StreamWindow::Cursor StreamWindow::cursor_at(std::int64_t received_by_peer) const {
  if (received_by_peer < 0 || received_by_peer > written()) throw ProtocolError("it has bytes that were never sent");
  return {.sent = received_by_peer};
}

void StreamWindow::accept(const service::Segment& segment) {
  if (segment.taken > written()) throw ProtocolError("it has bytes that were never sent");
  if (segment.offset < 0 || segment.offset > received()) throw ProtocolError("some bytes are missing");
  const std::int64_t repeated = std::min(received() - segment.offset, std::ssize(segment.bytes));
  const std::string_view fresh = std::string_view(segment.bytes).substr(static_cast<std::size_t>(repeated));
  if (incoming_.size() + fresh.size() > kSize) throw ProtocolError("it has sent more than there is room for");

  incoming_.insert(incoming_.end(), fresh.begin(), fresh.end());
  peer_has_closed_ = peer_has_closed_ || segment.is_last;
  if (segment.taken <= acknowledged_) return;
  outgoing_.erase(outgoing_.begin(), outgoing_.begin() + (segment.taken - acknowledged_));
  acknowledged_ = segment.taken;
}

}  // namespace tessera::manager
