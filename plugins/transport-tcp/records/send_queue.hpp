#pragma once

#include <algorithm>
#include <list>

#include "plugins/transport-tcp/records/chunk.hpp"

namespace tessera::tcp {

// Keeps what was written until the peer has acknowledged it, in the chunks in which it goes out.
class SendQueue {
 public:
  // What all the queues of a process may hold, apart from one chunk each.
  static constexpr std::size_t kBudget = 64 << 20;

  // `total` counts the bytes of all queues.
  SendQueue(ChunkPool& pool, std::size_t& total) : pool_(pool), total_(total) {}
  SendQueue(const SendQueue&) = delete;
  SendQueue& operator=(const SendQueue&) = delete;
  ~SendQueue() { total_ -= end_ - acknowledged_; }

  bool is_empty() const { return chunks_.empty(); }
  std::uint64_t acknowledged() const { return acknowledged_; }
  bool is_over_budget() const { return !is_empty() && total_ >= kBudget; }

  // Makes one chunk of the start of these bytes, if there is room, and returns its size.
  std::size_t append(std::span<const std::byte> first, std::span<const std::byte> second) {
    const std::size_t size = std::min(first.size() + second.size(), kLargestPayload);
    if (size == 0 || size > limit_ - end_ || is_over_budget()) return 0;
    Chunk& chunk = chunks_.emplace_back(pool_.take(size));
    chunk.set_header({.position = end_});
    const std::size_t of_first = std::min(first.size(), size);
    std::copy_n(second.data(), size - of_first, std::copy_n(first.data(), of_first, chunk.payload().data()));
    if (unsent_ == chunks_.end()) --unsent_;
    end_ += size;
    total_ += size;
    return size;
  }

  Chunk* next_unsent() { return unsent_ == chunks_.end() ? nullptr : &*unsent_; }
  bool has_unsent() const { return unsent_ != chunks_.end(); }
  void mark_sent() { ++unsent_; }
  // Whatever is unacknowledged may have been lost with a connection.
  void rewind() { unsent_ = chunks_.begin(); }

  // False if the peer acknowledges what was never written.
  [[nodiscard]] bool acknowledge(const RecordHeader& header) {
    if (header.acknowledged > end_) return false;
    while (!chunks_.empty() && acknowledged_ + chunks_.front().size() <= header.acknowledged) {
      if (unsent_ == chunks_.begin()) ++unsent_;
      acknowledged_ += chunks_.front().size();
      total_ -= chunks_.front().size();
      pool_.give_back(std::move(chunks_.front()));
      chunks_.pop_front();
    }
    limit_ = std::max(limit_, std::min(header.limit, acknowledged_ + kWindow));
    return true;
  }

 private:
  ChunkPool& pool_;
  std::size_t& total_;
  std::list<Chunk> chunks_;
  std::list<Chunk>::iterator unsent_ = chunks_.end();
  std::uint64_t acknowledged_ = 0;
  std::uint64_t end_ = 0;
  std::uint64_t limit_ = kWindow;
};

}  // namespace tessera::tcp
