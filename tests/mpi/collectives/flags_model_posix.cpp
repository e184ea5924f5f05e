// Runs the shared-memory collectives' real flags under relacy, which explores schedules and the weak memory model.
// Each model must pass as it is, and fail once an ordering or a rule is taken away.
#include <array>
#include <cstdio>

#include "mpi/services/collectives/shm/flags.hpp"

// Last, since it defines macros with common names.
#include <relacy/relacy.hpp>

namespace {

using tessera::mpi::coll::Step;

enum class Fault { none, relaxed_publish, relaxed_finish, relaxed_await, early_reuse, untimed_first_sleep, no_wake_up };

Fault fault = Fault::none;

constexpr int kRanks = 3;
constexpr Step kSteps = 7;
constexpr std::size_t kLargeBytes = 1024;

template <class T>
class ModelAtomic {
 public:
  ModelAtomic() { value_($).store(0, rl::mo_relaxed); }

  T load(std::memory_order order) {
    return value_($).load(fault == Fault::relaxed_await ? rl::mo_relaxed : to_model(order));
  }
  void store(T value, std::memory_order order) {
    value_($).store(value, is_weakened ? rl::mo_relaxed : to_model(order));
  }
  void fetch_add(T value, std::memory_order order) { value_($).fetch_add(value, to_model(order)); }

  bool is_weakened = false;

 private:
  static rl::memory_order to_model(std::memory_order order) {
    if (order == std::memory_order::acquire) return rl::mo_acquire;
    if (order == std::memory_order::release) return rl::mo_release;
    return order == std::memory_order::relaxed ? rl::mo_relaxed : rl::mo_seq_cst;
  }

  rl::atomic<T> value_;
};

// A frame that ends a sleep.
using Doorbells = std::array<rl::semaphore<struct DoorbellTag>, kRanks>;

// The rings are short, so that a few steps wrap them.
template <bool kSleeps>
struct ModelPlatform {
  template <class T>
  using Atomic = ModelAtomic<T>;

  static constexpr std::size_t kLineBytes = 8;
  static constexpr Step kFlags = 5;
  static constexpr Step kSlots = 4;

  static void pause() {}
  static void prefetch(void*) {}

  // A timed sleep outlasts every store that was under way, which is what a system-wide fence stands for. That also
  // orders all data, so the models that check the orderings only spin.
  template <class Predicate, class BeforeSleep>
  void wait(int /*writer*/, const Predicate& predicate, const BeforeSleep& before_sleep) const {
    if (kSleeps && !predicate()) {
      before_sleep();
      if (fault != Fault::untimed_first_sleep) rl::systemwide_fence($);
    }
    while (!predicate()) {
      if (kSleeps) {
        (*doorbells)[rank].wait(false, false, $);
      } else {
        rl::yield(1, $);
      }
    }
  }

  void wake(int other) const {
    unsigned before = 0;
    if (fault != Fault::no_wake_up) (*doorbells)[other].post(1, before, $);
  }

  int spins;
  int rank;
  Doorbells* doorbells;
};

// A broadcast in slots, an exchange in slots, and a broadcast of inline data. Relacy reports any access to the data
// that races with another.
template <bool kSleeps>
class Collectives : public rl::test_suite<Collectives<kSleeps>, kRanks> {
 public:
  void before() {
    for (auto& doorbell : doorbells_) doorbell.init(false, 0, 1000, $);
    for (auto& own : ranks_) {
      own.finished.is_weakened = fault == Fault::relaxed_finish;
      for (auto& flag : own.flags) flag.step.is_weakened = fault == Fault::relaxed_publish;
    }
  }

  void after() {
    for (auto& doorbell : doorbells_) doorbell.deinit($);
  }

  void thread(unsigned index) {
    const int rank = static_cast<int>(index);
    Flags flags({1, rank, &doorbells_}, &header_, ranks_.data(), rank, kRanks);
    broadcast(flags, 0, kLargeBytes);
    exchange(flags);
    broadcast(flags, 1, 1);
  }

 private:
  using Platform = ModelPlatform<kSleeps>;
  using Flags = tessera::mpi::coll::Flags<Platform>;

  rl::var<Step>& data(int writer, Step step, std::size_t bytes) {
    return bytes <= Flags::kInlineBytes ? inline_[writer][step % Platform::kFlags]
                                        : slots_[writer][step % Platform::kSlots];
  }

  void write(Flags& flags, Step step, std::size_t bytes) {
    flags.make_room(fault == Fault::early_reuse ? step - 1 : step, bytes);
    data(flags.rank(), step, bytes)($) = step;
    flags.publish(step, bytes);
  }

  void read(Flags& flags, int writer, Step step, std::size_t bytes) {
    RL_ASSERT(flags.await_flag(writer, step) == bytes);
    RL_ASSERT(data(writer, step, bytes)($) == step);
  }

  void broadcast(Flags& flags, int root, std::size_t bytes) {
    const Step first = flags.take_steps(kSteps);
    for (Step step = first; step < first + kSteps; ++step) {
      flags.rank() == root ? write(flags, step, bytes) : read(flags, root, step, bytes);
      flags.finish(step);
    }
  }

  void exchange(Flags& flags) {
    const Step first = flags.take_steps(kSteps);
    const auto read_all = [&](std::size_t index) {
      for (int other = 0; other < kRanks; ++other) {
        if (other != flags.rank()) read(flags, other, first + index, kLargeBytes);
      }
    };
    flags.exchange(
        first, kSteps, Platform::kSlots / 2, [&](std::size_t index) { write(flags, first + index, kLargeBytes); },
        read_all);
  }

  typename Flags::Header header_;
  std::array<typename Flags::RankFlags, kRanks> ranks_;
  std::array<std::array<rl::var<Step>, Platform::kSlots>, kRanks> slots_;
  std::array<std::array<rl::var<Step>, Platform::kFlags>, kRanks> inline_;
  Doorbells doorbells_;
};

// The schedules are random, but the same in every run.
template <bool kSleeps>
bool ends_as_expected(const char* name, Fault planted) {
  fault = planted;
  rl::ostringstream output;
  rl::test_params parameters;
  parameters.iteration_count = 5'000;
  parameters.execution_depth_limit = 100'000;
  parameters.output_stream = &output;
  parameters.progress_stream = &output;
  const bool has_passed = rl::simulate<Collectives<kSleeps>>(parameters);
  std::printf("%s: %s after %d schedules\n", name, rl::test_result_str(parameters.test_result),
              static_cast<int>(parameters.stop_iteration));
  if (!has_passed && planted == Fault::none) std::fputs(output.str().c_str(), stdout);
  return has_passed == (planted == Fault::none);
}

}  // namespace

int main() {
  const std::array outcomes{ends_as_expected<false>("publishing and reuse", Fault::none),
                            ends_as_expected<false>("  with a relaxed publish", Fault::relaxed_publish),
                            ends_as_expected<false>("  with a relaxed finish", Fault::relaxed_finish),
                            ends_as_expected<false>("  with a relaxed wait", Fault::relaxed_await),
                            ends_as_expected<false>("  with reuse one step early", Fault::early_reuse),
                            ends_as_expected<true>("the sleep handshake", Fault::none),
                            ends_as_expected<true>("  with an untimed first sleep", Fault::untimed_first_sleep),
                            ends_as_expected<true>("  with no wake-up", Fault::no_wake_up)};
  return std::ranges::count(outcomes, false) == 0 ? 0 : 1;
}
