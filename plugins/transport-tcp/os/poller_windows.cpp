#include <tessera/windows.hpp>

#include <winsock2.h>

#include <algorithm>
#include <unordered_map>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {
namespace {

// An fd_set of any size: Winsock's is a count and then the sockets.
class SocketSet {
 public:
  void clear() { words_.assign(1, 0); }
  void add(SOCKET socket) {
    words_.push_back(socket);
    ++words_.front();
  }
  // select takes no empty set.
  fd_set* get() { return words_.front() == 0 ? nullptr : reinterpret_cast<fd_set*>(words_.data()); }
  std::span<const SOCKET> sockets() const { return {words_.data() + 1, words_.front()}; }

 private:
  static_assert(offsetof(fd_set, fd_array) == sizeof(SOCKET));
  std::vector<SOCKET> words_;
};

}  // namespace

// Unlike WSAPoll, select reports a failed connect on every version of Windows.
struct Poller::State {
  struct Watched {
    Interest interest;
    void* token;
  };

  void find_ready() {
    tokens.clear();
    if (watched.empty()) return;
    for (SocketSet* set : {&readable, &writable, &failed}) set->clear();
    for (const auto& [socket, entry] : watched) {
      if (entry.interest.reading) readable.add(socket);
      if (entry.interest.writing) writable.add(socket);
      if (entry.interest.writing) failed.add(socket);
    }
    timeval at_once{};
    if (select(0, readable.get(), writable.get(), failed.get(), &at_once) <= 0) return;
    for (const SocketSet* set : {&readable, &writable, &failed}) {
      for (const SOCKET socket : set->sockets()) tokens.push_back(watched.at(socket).token);
    }
  }

  std::unordered_map<SOCKET, Watched> watched;
  SocketSet readable;
  SocketSet writable;
  SocketSet failed;
  std::vector<void*> tokens;
  std::size_t turn = 0;
  windows::Object event = windows::new_event();
  bool is_awaited = false;
  bool is_woken = false;
};

Poller::Poller() : state_(std::make_unique<State>()) {}

Poller::~Poller() = default;

void Poller::change(Handle socket, Interest /*before*/, Interest now, void* token) {
  if (now == Interest{}) {
    state_->watched.erase(static_cast<SOCKET>(socket));
    return;
  }
  state_->watched[static_cast<SOCKET>(socket)] = {now, token};
  if (std::exchange(state_->is_awaited, false)) SetEvent(state_->event.get());
}

std::span<void* const> Poller::ready() {
  state_->is_awaited = state_->is_woken = false;
  state_->find_ready();
  std::vector<void*>& tokens = state_->tokens;
  if (tokens.size() > kMostReady) {
    state_->turn = (state_->turn + kMostReady) % tokens.size();
    std::rotate(tokens.begin(), tokens.begin() + static_cast<std::ptrdiff_t>(state_->turn), tokens.end());
    tokens.resize(kMostReady);
  }
  return tokens;
}

// Winsock signals each thing only once, so every sleep asks for all of them anew, and then looks for what came before.
std::intptr_t Poller::wait_handle() const {
  const HANDLE event = state_->event.get();
  for (const auto& [socket, entry] : state_->watched) {
    WSAEventSelect(socket, event,
                   (entry.interest.reading ? FD_READ | FD_ACCEPT : 0) |
                       (entry.interest.writing ? FD_WRITE | FD_CONNECT : 0) | FD_CLOSE);
    // Wine would signal for what was recorded long ago, such as the connect.
    WSANETWORKEVENTS forgotten;
    WSAEnumNetworkEvents(socket, nullptr, &forgotten);
  }
  ResetEvent(event);
  state_->find_ready();
  if (state_->is_woken || !state_->tokens.empty()) SetEvent(event);
  state_->is_awaited = true;
  return windows::as_number(event);
}

void Poller::wake() {
  state_->is_woken = true;
  SetEvent(state_->event.get());
}

}  // namespace tessera::tcp
