// A caller opens a connection with a Hello, and the callee answers with a Welcome. Both prove the callee's key, which
// only the processes that were given its address know; the key itself never crosses the network.
//
// The caller need not wait for the Welcome, so a first message leaves while its receiver is still computing. There
// is thus no challenge. Against replay, each Hello has a random nonce, and the callee accepts it only once.
// A Hello that went to a wrong address is of no use at the right one, since the proof covers the address.
#pragma once

#include <tessera/transport.h>

#include <array>
#include <cstdint>
#include <span>

#include "plugins/transport-tcp/os/system.hpp"

namespace tessera::tcp {

using Key = std::array<std::uint8_t, 16>;
using Proof = std::array<std::uint8_t, 32>;

Key random_key();

struct Hello {
  static constexpr std::array<char, 8> kMagic{'T', 'e', 's', 's', 'e', 'r', 'a', '2'};  // ends in the version

  std::array<char, 8> magic;
  tessera_process caller;
  std::uint64_t nonce;
  Proof proof;

  static Hello make(const Key& key, tessera_process caller, tessera_process callee, const Ip& called_at);
  bool is_genuine(const Key& key, tessera_process callee, const Ip& called_at) const;
};

struct Welcome {
  std::uint64_t follows_own_call;  // the callee's frames began on a connection of its own, and go on here
  Proof proof;

  static Welcome make(const Key& key, const Hello& hello, bool follows_own_call);
  bool is_genuine(const Key& key, const Hello& hello) const;
};

// A new socket always has room for one.
template <class Greeting>
bool send_greeting(Handle socket, const Greeting& greeting) {
  return transmit(socket, std::as_bytes(std::span(&greeting, 1))).bytes == sizeof greeting;
}

// A greeting that may come in pieces. Nothing that follows it is read.
template <class Greeting>
class Arriving {
 public:
  IoResult read_from(Handle socket) {
    const IoResult result = receive(socket, std::as_writable_bytes(std::span(&greeting_, 1)).subspan(arrived_));
    arrived_ += result.bytes;
    return result;
  }

  std::size_t arrived() const { return arrived_; }
  bool is_whole() const { return arrived_ == sizeof greeting_; }
  const Greeting& get() const { return greeting_; }

 private:
  Greeting greeting_{};
  std::size_t arrived_ = 0;
};

}  // namespace tessera::tcp
