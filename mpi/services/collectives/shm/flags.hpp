// The flags by which the ranks of a node hand each other data in shared memory, with no envelopes and no matching.
//
// All ranks count steps alike. In a step a rank may publish once, reads what it needs of the others' data, and then
// finishes the step. Memory is reused only when all have finished the step that last used it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <utility>

namespace tessera::mpi::coll {

using Step = std::uint64_t;

// `Platform` is the machine, or the model checker's stand-in for it. It gives the atomics, the depths of the rings, and
// the means to spin, sleep and wake.
template <class Platform>
class Flags {
  template <class T>
  using Atomic = typename Platform::template Atomic<T>;
  static constexpr std::size_t kAlignment = Platform::kLineBytes;

 public:
  static constexpr std::size_t kInlineBytes = 48;

  // The writer stores `step` last, so a reader that sees it also sees the data, here or in the step's slot.
  struct alignas(kAlignment) Flag {
    std::array<std::byte, kInlineBytes> data;
    std::uint64_t total;
    Atomic<Step> step;
  };

  // What one rank writes. Like the header, it starts as zeros.
  struct RankFlags {
    std::array<Flag, Platform::kFlags> flags;
    alignas(2 * kAlignment) Atomic<Step> finished;
    alignas(2 * kAlignment) Atomic<int> sleeps_for;  // one more than the awaited rank, or 0
  };

  struct alignas(2 * kAlignment) Header {
    Atomic<int> sleepers;
  };

  Flags(Platform platform, Header* header, RankFlags* ranks, int rank, int size)
      : header_(header), ranks_(ranks), rank_(rank), size_(size), platform_(platform) {}

  int rank() const { return rank_; }
  int size() const { return size_; }

  // Returns the first of so many new steps.
  Step take_steps(std::size_t count) { return std::exchange(next_step_, next_step_ + count); }

  // Waits until all have finished with what data of that size overwrites.
  void make_room(Step step, std::size_t bytes) {
    const Step depth = bytes <= kInlineBytes ? Platform::kFlags : Platform::kSlots;
    if (step > finished_by_all_ + depth) await_finish(step - depth);
  }

  // `total` lets readers check that their arguments agree with the writer's.
  void publish(Step step, std::size_t total) {
    Flag& own = flag(rank_, step);
    own.total = total;
    own.step.store(step, std::memory_order::release);
    wake_if_awaited();
  }

  // Returns the writer's total.
  std::size_t await_flag(int writer, Step step) {
    Flag& awaited = flag(writer, step);
    await(writer, awaited.step, step);
    // Fetching our next flag's cache line now overlaps with the caller's work: 70 ns less between distant cores.
    Platform::prefetch(&flag(rank_, next_step_ + (step == next_step_ ? 1 : 0)));
    return awaited.total;
  }

  std::byte* inline_data(int writer, Step step) const { return flag(writer, step).data.data(); }

  void finish(Step step) {
    ranks_[rank_].finished.store(step, std::memory_order::release);
    wake_if_awaited();
  }

  // Steps in which every rank awaits every other's flag. `write(index)` publishes, up to `lead` steps before
  // `read(index)`. A rank's flag thus shows what it has finished, which spares a look at its `finished`.
  template <class Write, class Read>
  void exchange(Step first, std::size_t steps, std::size_t lead, const Write& write, const Read& read) {
    for (std::size_t index = 0, published = 0; index < steps; ++index) {
      for (; published < std::min(steps, index + lead); ++published) write(published);
      read(index);
      finish(first + index);
      finished_by_all_ = index < lead ? first - 1 : first + index - lead;
    }
  }

 private:
  // Asks a writer for a wake-up, from a wait's first sleep to its end.
  class SleepNotice {
   public:
    SleepNotice(Flags& flags, int writer) : flags_(flags), writer_(writer) {}
    ~SleepNotice() {
      if (!is_placed_) return;
      flags_.ranks_[flags_.rank_].sleeps_for.store(0, std::memory_order::seq_cst);
      flags_.header_->sleepers.fetch_add(-1, std::memory_order::seq_cst);
    }

    void place() {
      if (std::exchange(is_placed_, true)) return;
      flags_.ranks_[flags_.rank_].sleeps_for.store(writer_ + 1, std::memory_order::seq_cst);
      flags_.header_->sleepers.fetch_add(1, std::memory_order::seq_cst);
    }

   private:
    Flags& flags_;
    int writer_;
    bool is_placed_ = false;
  };

  Flag& flag(int writer, Step step) const { return ranks_[writer].flags[step % Platform::kFlags]; }

  void await(int writer, Atomic<Step>& counter, Step step) {
    for (int spins = platform_.spins; counter.load(std::memory_order::acquire) < step; --spins) {
      if (spins == 0) return await_slowly(writer, counter, step);
      Platform::pause();
    }
  }

  [[gnu::noinline]] void await_slowly(int writer, Atomic<Step>& counter, Step step) {
    SleepNotice notice(*this, writer);
    platform_.wait(
        writer, [&] { return counter.load(std::memory_order::acquire) >= step; }, [&] { notice.place(); });
  }

  [[gnu::noinline]] void await_finish(Step step) {
    Step least = std::numeric_limits<Step>::max();
    for (int other = 0; other < size_; ++other) {
      if (other == rank_) continue;
      await(other, ranks_[other].finished, step);
      least = std::min(least, ranks_[other].finished.load(std::memory_order::acquire));
    }
    finished_by_all_ = least;
  }

  // A full fence here would stall each step until its cache line had moved. Without one, a writer can miss a notice
  // that is placed while its own store is still on the way. So a waiter's first sleep is timed, and outlasts any such
  // store. That holds only if the compiler keeps the store before the load.
  void wake_if_awaited() {
    std::atomic_signal_fence(std::memory_order::seq_cst);
    if (header_->sleepers.load(std::memory_order::relaxed) != 0) [[unlikely]]
      wake_sleepers();
  }

  [[gnu::noinline]] void wake_sleepers() {
    for (int other = 0; other < size_; ++other) {
      if (ranks_[other].sleeps_for.load(std::memory_order::relaxed) == rank_ + 1) platform_.wake(other);
    }
  }

  Header* header_;
  RankFlags* ranks_;
  Step next_step_ = 1;
  Step finished_by_all_ = 0;
  int rank_;
  int size_;
  Platform platform_;
};

}  // namespace tessera::mpi::coll
