#include "tests/simulator/fiber.hpp"

#include <utility>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

namespace tessera::simulator {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr auto start_switch = __sanitizer_start_switch_fiber;
constexpr auto finish_switch = __sanitizer_finish_switch_fiber;
#else
void start_switch(void**, const void*, std::size_t) {}
void finish_switch(void*, const void**, std::size_t*) {}
#endif

Fiber* resumed = nullptr;

}  // namespace

Fiber::Fiber(std::function<void()> body) : body_(std::move(body)) {
  getcontext(&own_);
  own_.uc_stack.ss_sp = stack_.get();
  own_.uc_stack.ss_size = kStackBytes;
  own_.uc_link = &resumer_;
  makecontext(&own_, enter, 0);
}

void Fiber::enter() {
  Fiber& self = *resumed;
  finish_switch(nullptr, &self.resumers_stack_, &self.resumers_stack_bytes_);
  self.body_();
  self.has_ended_ = true;
  start_switch(nullptr, self.resumers_stack_, self.resumers_stack_bytes_);
}

void Fiber::resume() {
  resumed = this;
  void* fake_stack = nullptr;
  start_switch(&fake_stack, stack_.get(), kStackBytes);
  swapcontext(&resumer_, &own_);
  finish_switch(fake_stack, nullptr, nullptr);
}

void Fiber::suspend() {
  void* fake_stack = nullptr;
  start_switch(&fake_stack, resumers_stack_, resumers_stack_bytes_);
  swapcontext(&own_, &resumer_);
  finish_switch(fake_stack, &resumers_stack_, &resumers_stack_bytes_);
}

}  // namespace tessera::simulator
