#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

struct Poller::State {
  int epoll = epoll_create1(EPOLL_CLOEXEC);
  int waker = -1;  // exists only while a wake-up is due; its token is this state
  std::array<void*, kMostReady> tokens{};
};

Poller::Poller() : state_(std::make_unique<State>()) {
  if (state_->epoll < 0) throw std::system_error(errno, std::generic_category(), "cannot make an epoll set");
}

Poller::~Poller() {
  if (state_->waker >= 0) close(state_->waker);
  close(state_->epoll);
}

void Poller::change(Handle socket, Interest before, Interest now, void* token) {
  epoll_event event{(now.reading ? EPOLLIN : 0U) | (now.writing ? EPOLLOUT : 0U), {.ptr = token}};
  int operation = EPOLL_CTL_MOD;
  if (before == Interest{}) operation = EPOLL_CTL_ADD;
  if (now == Interest{}) operation = EPOLL_CTL_DEL;
  epoll_ctl(state_->epoll, operation, static_cast<int>(socket), &event);
}

std::span<void* const> Poller::ready() {
  std::array<epoll_event, kMostReady> events;
  const int count = epoll_wait(state_->epoll, events.data(), events.size(), 0);
  std::size_t kept = 0;
  for (int i = 0; i < count; ++i) {
    void* token = events[static_cast<std::size_t>(i)].data.ptr;
    if (token != state_.get()) state_->tokens[kept++] = token;
  }
  if (state_->waker >= 0) {
    change(state_->waker, {.reading = true}, {}, nullptr);
    close(state_->waker);
    state_->waker = -1;
  }
  return {state_->tokens.data(), kept};
}

std::intptr_t Poller::wait_handle() const { return state_->epoll; }

void Poller::wake() {
  if (state_->waker >= 0) return;
  state_->waker = eventfd(1, EFD_CLOEXEC);
  change(state_->waker, {}, {.reading = true}, state_.get());
}

}  // namespace tessera::tcp
