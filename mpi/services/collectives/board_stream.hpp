// What the collectives on a board have in common: data of any size passes through it a portion at a time.
#pragma once

#include <algorithm>
#include <cstddef>

#include "mpi/services/collectives/board.hpp"

namespace tessera::mpi::coll::on_board {

// One step's part of the data. A post has lanes of equal size: one for all readers, or one for each.
struct Portion {
  std::size_t post_bytes() const { return lanes * bytes; }
  bool is_inline() const { return post_bytes() <= Board::kInlineBytes; }
  // How much of it a block has that may be shorter than the longest.
  std::size_t bytes_of(const Buffer& block) const {
    return std::min(bytes, block.bytes - std::min(block.bytes, offset));
  }

  void pack(const Buffer& block, std::byte* lane) const { block.copy_in(offset, lane, bytes_of(block), holder); }
  void unpack(const std::byte* lane, const Buffer& block) const {
    is_swapped ? block.copy_out(offset, lane, bytes_of(block)) : block.unpack(offset, lane, bytes_of(block));
  }

  Board::Step step;
  std::size_t offset;
  std::size_t bytes;
  std::size_t lanes;
  bool is_swapped = false;                    // its reader will be the next to fill its slot
  CacheOwner holder = CacheOwner::this_core;  // of the post that it is being written to
};

[[noreturn, gnu::cold]] void reject_size(int writer, std::size_t posted, std::size_t expected);

// Who writes, and who reads.
enum class Flow { from_one, all_to_all, other };

inline Flow towards_root(const Board& board) { return board.size() == 2 ? Flow::from_one : Flow::other; }

class Stream {
 public:
  // Each lane carries `total` bytes in all, and never a part of a `unit`.
  Stream(Board& board, Flow flow, std::size_t total, int lanes = 1, std::size_t unit = 1)
      : board_(board),
        flow_(flow),
        total_(total),
        announced_(total),
        lanes_(static_cast<std::size_t>(lanes)),
        portion_(total) {
    if (total * lanes_ > kLargestUncut) cut(unit);
    first_ = board.take_steps(steps_);
  }

  // The size on which the ranks must agree, if it is not the total: a slice could pass for another rank's whole.
  void announce(std::size_t bytes) { announced_ = bytes; }

  std::size_t steps() const { return steps_; }
  Portion portion(std::size_t index) const {
    const std::size_t offset = std::min(index * portion_, total_);
    return {first_ + index, offset, std::min(portion_, total_ - offset), lanes_,
            flow_ == Flow::all_to_all && board_.size() == 2};
  }

  template <class Write>
  void post(Portion portion, const Write& write) const {
    board_.make_room(portion.step, portion.post_bytes());
    if (!portion.is_inline()) portion.holder = board_.give_away(slot_of(portion, board_.rank()));
    std::byte* const post = data(portion, board_.rank());
    write(portion, post);
    if (!portion.is_inline() && portion.holder == CacheOwner::this_core && !board_.is_oversubscribed()) {
      demote_lines(post, portion.post_bytes());
    }
    board_.post(portion.step, announced_);
  }

  // Waits for a post.
  std::byte* lane(const Portion& portion, int writer, int index = 0) const {
    const std::size_t posted = board_.await_post(writer, portion.step);
    if (posted != announced_) [[unlikely]] {
      board_.finish(first_ + steps_ - 1);
      reject_size(writer, posted, announced_);
    }
    if (!portion.is_inline()) board_.note_read(slot_of(portion, writer));
    return data(portion, writer) + static_cast<std::size_t>(index) * portion.bytes;
  }

  // `write(portion, post)` fills a post, and `read(portion)` takes what it needs with lane().
  template <class Write>
  void only_write(const Write& write) const {
    for (std::size_t index = 0; index < steps_; ++index) {
      post(portion(index), write);
      board_.finish(first_ + index);
    }
  }

  template <class Read>
  void only_read(const Read& read) const {
    for (std::size_t index = 0; index < steps_; ++index) {
      read(portion(index));
      board_.finish(first_ + index);
    }
  }

  // For when every rank reads every other's posts. A portion is written before it is read, so data may be in place.
  template <class Write, class Read>
  void write_and_read(const Write& write, const Read& read) const {
    const std::size_t lead = board_.is_oversubscribed() ? Board::kLead : 2;
    for (std::size_t index = 0, posted = 0; index < steps_; ++index) {
      for (; posted < std::min(steps_, index + lead); ++posted) post(portion(posted), write);
      read(portion(index));
      board_.finish(first_ + index);
      board_.note_finished_by_all(index < lead ? first_ - 1 : first_ + index - lead);
    }
  }

 private:
  static constexpr std::size_t kLargestUncut = 4096;

  void cut(std::size_t unit);

  // It is fastest to write to cache lines that one was the last to read. So roots that take turns use the same slots,
  // and two ranks that both write swap theirs after each lap.
  std::size_t slot_of(const Portion& portion, int writer) const {
    const int lap = board_.size() == 2 ? static_cast<int>(portion.step / Board::kSlots % 2) : 0;
    const int index = flow_ == Flow::from_one ? lap : flow_ == Flow::all_to_all ? writer ^ lap : writer;
    return Board::slot_number(index, portion.step);
  }
  std::byte* data(const Portion& portion, int writer) const {
    return portion.is_inline() ? board_.inline_data(writer, portion.step) : board_.slot(slot_of(portion, writer));
  }

  Board& board_;
  Flow flow_;
  std::size_t total_;
  std::size_t announced_;
  std::size_t lanes_;
  std::size_t portion_;
  std::size_t steps_ = 1;
  Board::Step first_;
};

}  // namespace tessera::mpi::coll::on_board
