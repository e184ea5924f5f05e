// The one lock that guards the whole library. It is biased: the first thread to call takes it with plain loads and
// stores. It becomes a mutex, for good, when a second thread calls or is expected to.
#pragma once

#include <atomic>

namespace tessera::mpi {

// Every MPI call holds one. They nest, since a user's callback may call MPI. Waiting gives the lock up.
class EngineLock {
 public:
  [[gnu::always_inline]] EngineLock() { acquire(); }
  [[gnu::always_inline]] ~EngineLock() {
    if (is_on()) [[unlikely]] {
      release();
    } else {
      biased_depth_.store(biased_depth_.load(std::memory_order_relaxed) - 1, std::memory_order_release);
    }
  }
  EngineLock(const EngineLock&) = delete;
  EngineLock& operator=(const EngineLock&) = delete;

  // Ends the bias. Call it within an MPI call.
  static void switch_on() { is_on_.store(true); }
  static bool is_on() { return is_on_.load(std::memory_order_relaxed); }
  // Whether another thread is waiting for it.
  static bool is_contended();

 private:
  friend class Unlocked;

  // Unlike std::this_thread::get_id, this is one instruction.
  [[gnu::always_inline]] static const void* this_thread() {
#ifdef _WIN32
    const void* environment_block = nullptr;
    asm("mov %%gs:0x30, %0" : "=r"(environment_block));
    return environment_block;
#else
    return __builtin_thread_pointer();
#endif
  }

  // The store and the load must not swap. A thread that ends the bias fences for both; see end_bias.
  [[gnu::always_inline]] static void acquire() {
    if (favoured_.load(std::memory_order_relaxed) == this_thread()) [[likely]] {
      biased_depth_.store(biased_depth_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (!is_on()) [[likely]]
        return;
    }
    acquire_slowly();
  }
  static void acquire_slowly();
  static void end_bias();
  static bool is_held_by_bias();
  static void release();

  static inline std::atomic<bool> is_on_ = false;
  static inline std::atomic<const void*> favoured_ = nullptr;
  static inline std::atomic<int> biased_depth_ = 0;  // only the favoured thread writes it
};

// Lets other threads into the library while this one blocks outside it, as in a system call or a join.
class Unlocked {
 public:
  Unlocked();
  ~Unlocked();
  Unlocked(const Unlocked&) = delete;
  Unlocked& operator=(const Unlocked&) = delete;

 private:
  int depth_ = 0;
};

}  // namespace tessera::mpi
