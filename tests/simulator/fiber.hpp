#pragma once

#include <ucontext.h>

#include <cstddef>
#include <functional>
#include <memory>

namespace tessera::simulator {

// A function with a stack of its own, which runs only when it is resumed. It must not throw.
class Fiber {
 public:
  explicit Fiber(std::function<void()> body);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Returns when it suspends itself or ends.
  void resume();
  // Not within a catch block, since all fibers share the thread's caught exceptions.
  void suspend();
  bool has_ended() const { return has_ended_; }

 private:
  static constexpr std::size_t kStackBytes = 256 << 10;

  static void enter();

  std::function<void()> body_;
  std::unique_ptr<std::byte[]> stack_ = std::make_unique_for_overwrite<std::byte[]>(kStackBytes);
  ucontext_t own_{};
  ucontext_t resumer_{};
  const void* resumers_stack_ = nullptr;
  std::size_t resumers_stack_bytes_ = 0;
  bool has_ended_ = false;
};

}  // namespace tessera::simulator
