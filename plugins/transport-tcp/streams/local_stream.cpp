#include "plugins/transport-tcp/streams/local_stream.hpp"

#include <algorithm>
#include <array>

namespace tessera::tcp {
namespace {

constexpr std::size_t kLargestBacklog = 256 << 10;
// The last item's own acknowledgement may be delayed, and is not worth the wait.
constexpr std::size_t kGoodbyeBytes = 8;

}  // namespace

void LocalStream::adopt(Connection connection) {
  socket_ = std::move(connection.socket);
  send_backlog();
  update_watch();
}

std::size_t LocalStream::write(std::span<const std::byte> first, std::span<const std::byte> second) {
  if (socket_.is_open()) return backlog_.empty() ? send(first, second) : 0;
  const std::size_t before = backlog_.size();
  for (std::span<const std::byte> part : {first, second}) {
    part = part.first(std::min(part.size(), kLargestBacklog - backlog_.size()));
    backlog_.insert(backlog_.end(), part.begin(), part.end());
  }
  return backlog_.size() - before;
}

// A failed write decides nothing: reading will show whether the peer said goodbye first.
std::size_t LocalStream::send(std::span<const std::byte> first, std::span<const std::byte> second) {
  if (last_write_.has_ended) return 0;
  last_write_ = first.empty() ? transmit(socket_.handle(), second) : transmit(socket_.handle(), first, second);
  return last_write_.bytes;
}

bool LocalStream::send_backlog() {
  if (is_flushed()) return false;
  const auto sent = static_cast<std::ptrdiff_t>(send(backlog_));
  backlog_ = std::vector(last_write_.has_ended ? backlog_.end() : backlog_.begin() + sent, backlog_.end());
  update_watch();
  return sent > 0;
}

std::size_t LocalStream::read(std::span<std::byte> room) {
  if (!socket_.is_open()) return 0;
  const IoResult result = receive(socket_.handle(), room);
  if (result.has_ended) {
    // The system reports an error only once, and a write may have got it first.
    const IoResult& cause = result.error == 0 && last_write_.has_ended ? last_write_ : result;
    rails_.give_up(rails_.breakage(0, cause.reason()));
  }
  return result.bytes;
}

bool LocalStream::advance() {
  rails_.advance();
  return send_backlog();
}

void LocalStream::watch(bool for_input, bool for_room) {
  wanted_ = {for_input, for_room};
  update_watch();
}

void LocalStream::update_watch() {
  const bool is_blocked = (wanted_.writing || !backlog_.empty()) && !last_write_.has_ended;
  socket_.watch({wanted_.reading, is_blocked}, rails_.contact().token);
}

void LocalStream::hold_until_acknowledged(bool holds) { tcp::hold_until_acknowledged(socket_.handle(), holds); }

void LocalStream::acknowledge_at_once() { tcp::acknowledge_at_once(socket_.handle()); }

// Closing a socket with unread bytes resets the connection, and the system then drops what it has yet to send.
bool LocalStream::continue_closing() {
  advance();
  std::array<std::byte, 16 << 10> waste;
  while (read(waste) == waste.size()) {
  }
  if (last_write_.has_ended) rails_.give_up(last_write_.reason());
  return socket_.is_open() && backlog_.empty() && unacknowledged_bytes(socket_.handle()) <= kGoodbyeBytes;
}

}  // namespace tessera::tcp
