#pragma once

#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "manager/cluster/cipher.hpp"
#include "manager/net/network.hpp"
#include "manager/protocol/frame.hpp"

namespace tessera::manager {

// The peer has sent Refused.
class Refusal : public PeerError {
 public:
  using PeerError::PeerError;
};

// Carries messages.hpp's frames over a stream. One receive and one send may be under way at a time. Both throw
// PeerError or ProtocolError.
class Channel {
 public:
  // A handshake's message, a request and a piece of Data all fit the first. Only lists need the second.
  static constexpr std::size_t kMaxRequest = std::size_t{16} << 10;
  static constexpr std::size_t kMaxAnswer = std::size_t{1} << 20;

  Channel(EventLoop& loop, std::unique_ptr<ByteStream> stream) : stream_(std::move(stream)), deadline_(loop) {}

  // Reads no further than the frame's end.
  Task<Frame> receive();
  // The type of the frame that receive gives next.
  Task<std::uint8_t> peek();
  Task<> send(Frame frame);
  // Sends Refused, unless the peer has gone.
  Task<> refuse(std::string reason);

  void encrypt(std::unique_ptr<Cipher> cipher) { cipher_ = std::move(cipher); }
  // Exchanges the ciphers' headers first.
  Task<> start_encrypting(std::unique_ptr<Cipher> cipher);
  // For a peer that is known to be a manager.
  void expect_answers() { limit_ = kMaxAnswer; }

  // Closes the channel after that time, unless this is called again. `step` is such as "during the handshake".
  void set_deadline(int seconds, std::string_view step);
  void clear_deadline() { deadline_.cancel(); }
  bool timed_out() const { return timed_out_; }

  // Passes over Heartbeat, and closes the channel if nothing at all comes for that long. 0 is for ever.
  void expect_heartbeats(int seconds);

  // From now on receive and send throw with this reason.
  void close(std::string reason = "was let go.");
  void abort();
  void require_open() const;

  ByteStream& stream() { return *stream_; }

 private:
  Task<Frame> read_frame();
  void await_heartbeat(int seconds);

  std::unique_ptr<ByteStream> stream_;
  std::unique_ptr<Cipher> cipher_;
  std::optional<Frame> peeked_;
  std::optional<int> heartbeat_seconds_;
  Timer deadline_;
  bool timed_out_ = false;
  std::size_t limit_ = kMaxRequest;
  std::string closed_because_;
};

// Any fault of a conversation, in words that follow the peer's name.
std::string fault_of(const std::exception& error);

}  // namespace tessera::manager
