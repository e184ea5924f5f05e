// A caller opens a connection with a Hello, and the callee answers with a Welcome. Both prove a key that only the
// processes which were given an address know; the key itself never crosses the network. Each also carries a new X25519
// share. The traffic keys come from those shares and the key, so a recording stays shut even to one who learns the key.
//
// Against replay, each Hello has a random nonce, and the callee accepts it only once. A Hello that went to a wrong
// address is of no use at the right one, since the proof covers the address.
#pragma once

#include <tessera/transport.h>

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "plugins/transport-tcp/os/system.hpp"
#include "plugins/transport-tcp/records/cipher.hpp"

namespace tessera::tcp {

using Key = std::array<std::uint8_t, 16>;
using Proof = std::array<std::uint8_t, 32>;
using Share = std::array<std::uint8_t, 32>;

Key random_key();
// Never 0.
std::uint64_t random_id();

struct Hello {
  static constexpr std::array<char, 8> kMagic{'T', 'e', 's', 's', 'e', 'r', 'a', '3'};  // ends in the version

  std::array<char, 8> magic = kMagic;
  tessera_process caller = 0;
  std::uint64_t nonce = 0;
  std::uint64_t callers_stream = 0;  // a random id of each side's end
  std::uint64_t callees_stream = 0;  // 0 until they have met
  std::uint32_t serial = 0;          // of this call, among the caller's on this rail
  std::uint32_t answered = 0;        // the serial of the callee's last call that the caller accepted on it
  Ip return_ip;                      // where the callee can call back, if the port is not 0
  std::uint16_t return_port = 0;
  std::uint8_t rail = 0;
  Protection protection = Protection::local;
  std::uint32_t proves_callers_key = 0;  // as one that calls back does, which may know no other
  Share share{};
  Proof proof{};

  void sign(const Key& key, tessera_process callee, const Ip& called_at);
  bool is_genuine(const Key& key, tessera_process callee, const Ip& called_at) const;
};

struct Welcome {
  enum class Verdict : std::uint64_t {
    accepted,
    crossed,    // the callee keeps another connection, or its own call
    gone,       // the callee has closed or dropped this stream
    disagrees,  // about encryption
  };

  Verdict verdict = Verdict::accepted;
  std::uint64_t callees_stream = 0;
  Share share{};
  Proof proof{};

  void sign(const Key& key, const Hello& hello);
  bool is_genuine(const Key& key, const Hello& hello) const;
};

struct TrafficKeys {
  TrafficKey from_caller{};
  TrafficKey from_callee{};
};

// One side's part in the key exchange of one connection. Without encryption it costs nothing, and all is zeroes.
class KeyExchange {
 public:
  explicit KeyExchange(Protection protection);
  KeyExchange(const KeyExchange&) = default;
  KeyExchange& operator=(const KeyExchange&) = default;
  ~KeyExchange();

  const Share& share() const { return share_; }
  // Nothing if the peer's share is one that fixes the result.
  std::optional<TrafficKeys> finish(const Key& key, const Share& peers, const Welcome& signed_welcome) const;

 private:
  bool is_needed_;
  Share secret_{};
  Share share_{};
};

// A new socket always has room for one.
template <class Greeting>
bool send_greeting(Handle socket, const Greeting& greeting) {
  static_assert(std::has_unique_object_representations_v<Greeting>, "its proof would not cover the padding");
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
