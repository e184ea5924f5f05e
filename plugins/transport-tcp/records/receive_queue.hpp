#pragma once

#include <algorithm>
#include <list>
#include <map>

#include "plugins/transport-tcp/records/chunk.hpp"

namespace tessera::tcp {

// Puts the chunks of any number of connections back in order, and drops those that come twice. It holds at most a
// window of bytes.
class ReceiveQueue {
 public:
  explicit ReceiveQueue(ChunkPool& pool) : pool_(pool) {}

  std::uint64_t received() const { return received_; }
  std::uint64_t limit() const { return read_ + kWindow; }
  bool has_unread() const { return read_ < received_; }

  // False if the peer has overrun the window.
  [[nodiscard]] bool add(Chunk chunk) {
    const std::uint64_t position = chunk.header().position;
    if (position > limit() || chunk.size() > limit() - position) return false;
    if (chunk.size() == 0 || position < received_ || early_.contains(position)) {
      pool_.give_back(std::move(chunk));
    } else if (position == received_) {
      append(std::move(chunk));
      take_in_early();
    } else {
      early_bytes_ += chunk.size();
      early_.emplace(position, std::move(chunk));
    }
    return early_bytes_ <= limit() - received_;
  }

  std::size_t read(std::span<std::byte> room) {
    std::size_t filled = 0;
    while (filled < room.size() && has_unread()) {
      const std::span<const std::byte> rest =
          ready_.front().payload().subspan(read_ - ready_.front().header().position);
      const std::size_t count = std::min(rest.size(), room.size() - filled);
      std::copy_n(rest.data(), count, room.data() + filled);
      filled += count;
      read_ += count;
      if (count < rest.size()) break;
      pool_.give_back(std::move(ready_.front()));
      ready_.pop_front();
    }
    return filled;
  }

  void discard_unread() {
    ready_.clear();
    read_ = received_;
  }

 private:
  void append(Chunk chunk) {
    received_ += chunk.size();
    ready_.push_back(std::move(chunk));
  }

  void take_in_early() {
    while (!early_.empty() && early_.begin()->first <= received_) {
      auto entry = early_.extract(early_.begin());
      early_bytes_ -= entry.mapped().size();
      if (entry.key() == received_) append(std::move(entry.mapped()));
    }
  }

  ChunkPool& pool_;
  std::list<Chunk> ready_;
  std::map<std::uint64_t, Chunk> early_;  // by position
  std::size_t early_bytes_ = 0;
  std::uint64_t read_ = 0;
  std::uint64_t received_ = 0;
};

}  // namespace tessera::tcp
