#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <span>
#include <string_view>

#include "manager/cluster/messages.hpp"

namespace tessera::manager {

// One end's sliding windows over a stream of bytes that any number of connections may carry.
//
// A byte is kept until the peer's reader has taken it, so each window holds at most kSize, and whatever arrives can be
// accepted at once. Segments say where they belong, so one that comes again over another connection does no harm.
class StreamWindow {
 public:
  static constexpr std::size_t kSize = std::size_t{256} << 10;
  static constexpr std::size_t kMaxSegment = std::size_t{32} << 10;

  // What has gone over one connection.
  struct Cursor {
    std::int64_t sent = 0;
    std::int64_t acknowledged = -1;  // so a new connection repeats the acknowledgement, which may have been lost
    bool has_sent_end = false;
  };

  // Both give the number of bytes that they have moved.
  std::size_t write(std::string_view bytes);
  std::size_t read(std::span<char> buffer);
  bool has_room() const { return outgoing_.size() < kSize; }
  bool has_input() const { return !incoming_.empty(); }

  // The end follows what has been written.
  void close() { is_closed_ = true; }
  bool is_closed() const { return is_closed_; }
  bool peer_has_closed() const { return peer_has_closed_; }

  std::int64_t received() const { return taken_ + std::ssize(incoming_); }
  bool has_news(const Cursor& cursor) const;
  service::Segment next_segment(Cursor& cursor) const;

  // Both throw ProtocolError.
  Cursor cursor_at(std::int64_t received_by_peer) const;
  void accept(const service::Segment& segment);

 private:
  std::int64_t written() const { return acknowledged_ + std::ssize(outgoing_); }

  std::deque<char> outgoing_;
  std::int64_t acknowledged_ = 0;  // the offset of its first byte
  std::deque<char> incoming_;
  std::int64_t taken_ = 0;  // likewise
  bool is_closed_ = false;
  bool peer_has_closed_ = false;
};

}  // namespace tessera::manager
