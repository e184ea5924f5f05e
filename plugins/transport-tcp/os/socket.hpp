#pragma once

#include <utility>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

// A socket's place in a poller. It must end before the socket closes.
class Watch {
 public:
  Watch() = default;
  Watch(Poller& poller, Handle socket) : poller_(&poller), socket_(socket) {}
  Watch(Watch&& other) noexcept { swap(other); }
  Watch& operator=(Watch&& other) noexcept {
    Watch(std::move(other)).swap(*this);
    return *this;
  }
  ~Watch() { set({}, token_); }

  Handle socket() const { return socket_; }

  void set(Interest interest, void* token) {
    if (poller_ == nullptr || (interest == interest_ && (token == token_ || interest == Interest{}))) return;
    poller_->change(socket_, interest_, interest, token);
    interest_ = interest;
    token_ = token;
  }

  void swap(Watch& other) noexcept {
    std::swap(poller_, other.poller_);
    std::swap(socket_, other.socket_);
    std::swap(interest_, other.interest_);
    std::swap(token_, other.token_);
  }

 private:
  Poller* poller_ = nullptr;
  Handle socket_ = kNoHandle;
  Interest interest_;
  void* token_ = nullptr;
};

// Owns a connected socket, or none.
class Socket {
 public:
  Socket() = default;
  Socket(Poller& poller, Handle handle) : watch_(poller, handle) {}
  Socket(Socket&&) noexcept = default;
  Socket& operator=(Socket&& other) noexcept {
    Socket(std::move(other)).watch_.swap(watch_);
    return *this;
  }
  ~Socket() {
    watch({}, nullptr);
    if (is_open()) close_socket(handle());
  }

  bool is_open() const { return handle() != kNoHandle; }
  Handle handle() const { return watch_.socket(); }
  void watch(Interest interest, void* token) { watch_.set(interest, token); }

 private:
  Watch watch_;
};

}  // namespace tessera::tcp
