// Shared memory on which the ranks of a node post data for each other, with no envelopes and no matching.
//
// All ranks count steps alike. In a step a rank may post once, reads what it needs of the others' posts, and then
// finishes the step. Only blocking calls use the board, for only they are sure to come one at a time and in order.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "mpi/base/copy/cache_hints.hpp"
#include "mpi/engine/shared_memory.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/services/collectives/team.hpp"

namespace tessera::mpi::coll {

class ShmBuffer {
 public:
  using Step = std::uint64_t;

  static constexpr std::size_t kLineBytes = 64;
  static constexpr std::size_t kSlotBytes = std::size_t{64} << 10;
  // How many steps a rank may post before it reads the first of them.
  static constexpr int kLead = 4;
  static constexpr Step kSlots = 2 * Step{kLead};
  static constexpr std::size_t kInlineBytes = 48;

  // Null if the node's ranks cannot have one. Collective; it blocks.
  static std::unique_ptr<ShmBuffer> open(const Communicator& communicator, const Team& node);
  ShmBuffer(const Communicator& communicator, const Team& node, SharedRegion region);
  ~ShmBuffer();

  int rank() const { return rank_; }
  int size() const { return size_; }
  // The same in all ranks.
  bool is_oversubscribed() const { return is_oversubscribed_; }

  // Returns the first of so many new steps.
  Step take_steps(std::size_t count) { return std::exchange(next_step_, next_step_ + count); }

  // Waits until all have finished with what a post of that size overwrites.
  void make_room(Step step, std::size_t bytes) {
    const Step depth = bytes <= kInlineBytes ? kNotes : kSlots;
    if (step > finished_by_all_ + depth) await_finish(step - depth);
  }

  // `total` lets readers check that their arguments agree with the writer's.
  void publish(Step step, std::size_t total) {
    Note& own = note(rank_, step);
    own.total = total;
    own.step.store(step, std::memory_order_release);
    wake_if_awaited();
  }

  // Returns the writer's total.
  std::size_t await_flag(int writer, Step step) {
    const Note& awaited = note(writer, step);
    await(writer, awaited.step, step);
    // Our next line then comes while the caller is on its way to the next call: 70 ns less between distant cores.
    prefetch_for_write(&note(rank_, next_step_ + (step == next_step_ ? 1 : 0)));
    return awaited.total;
  }

  // A small post's data shares the cache line of its flag. A larger one's lies in one of the step's slots, of which
  // there are as many as ranks.
  std::byte* inline_data(int writer, Step step) const { return note(writer, step).data.data(); }
  static std::size_t slot_number(int index, Step step) {
    return static_cast<std::size_t>(index) * kSlots + step % kSlots;
  }
  std::byte* slot(std::size_t number) const { return slots_ + number * kSlotStride; }

  // A slot stays in the cache of whoever read it last, which only one of two ranks can know.
  void note_read(std::size_t slot) { holders_[slot] = size_ == 2 ? CacheOwner::this_core : CacheOwner::any_core; }
  // For a slot that is about to be filled for others.
  CacheOwner give_away(std::size_t slot) { return std::exchange(holders_[slot], CacheOwner::any_core); }

  void finish(Step step) {
    columns_[rank_].finished.store(step, std::memory_order_release);
    wake_if_awaited();
  }

  // Spares a look at the others' columns, where their posts have shown as much.
  void note_finished_by_all(Step step) { finished_by_all_ = step; }

 private:
  static constexpr Step kNotes = 64;
  // Not a whole number of pages, so that the starts of the slots do not compete for the same sets of the cache.
  static constexpr std::size_t kSlotStride = kSlotBytes + 5 * kLineBytes;

  // The writer stores `step` last, so a reader that sees it also sees the data, here or in the step's slot.
  struct alignas(kLineBytes) Note {
    std::array<std::byte, kInlineBytes> data;
    std::uint64_t total;
    std::atomic<Step> step;
  };

  // What one rank writes.
  struct Column {
    std::array<Note, kNotes> notes;
    alignas(2 * kLineBytes) std::atomic<Step> finished;
    alignas(2 * kLineBytes) std::atomic<int> sleeps_for;  // one more than the awaited rank, or 0
  };

  struct alignas(2 * kLineBytes) Header {
    std::atomic<int> sleepers;
  };

  class WakeUpCall;

  static std::size_t bytes_for(int ranks);

  Note& note(int writer, Step step) const { return columns_[writer].notes[step % kNotes]; }

  void await(int writer, const std::atomic<Step>& counter, Step step) {
    for (int spins = spins_; counter.load(std::memory_order_acquire) < step; --spins) {
      if (spins == 0) return await_slowly(writer, counter, step);
      pause_spinning();
    }
  }
  void await_slowly(int writer, const std::atomic<Step>& counter, Step step);
  void await_finish(Step step);

  void wake_if_awaited() {
    if (header_->sleepers.load(std::memory_order_relaxed) != 0) [[unlikely]]
      wake_sleepers();
  }
  void wake_sleepers();

  SharedRegion region_;
  Header* header_;
  Column* columns_;
  std::byte* slots_;
  std::vector<CacheOwner> holders_;
  Step next_step_ = 1;
  Step finished_by_all_ = 0;
  int rank_;
  int size_;
  int spins_;
  bool is_oversubscribed_ = false;
  const Communicator& communicator_;
  std::span<const int> members_;
};

}  // namespace tessera::mpi::coll
