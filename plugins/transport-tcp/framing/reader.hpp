#pragma once

#include <tessera/transport.h>

#include <span>
#include <utility>

#include "plugins/transport-tcp/framing/format.hpp"

namespace tessera::tcp {

// Turns one peer's bytes into events, however they are cut up.
class Reader {
 public:
  enum class Outcome { more, goodbye, malformed, no_memory };

  Reader(const tessera_transport_events& events, BufferPool& buffers) : events_(events), buffers_(buffers) {}

  // Where the next bytes go: the host's own place for a body, or a buffer. Call `take` next, even with 0.
  std::span<std::byte> room();
  Outcome take(std::size_t bytes, tessera_peer* from);

  bool is_coalesced() const { return is_coalesced_; }

  // Whether a zero-copy body has been read whole, or a receipt has come, since the last call.
  bool take_receipt_request() { return std::exchange(is_receipt_due_, false); }
  bool take_receipt() { return std::exchange(has_receipt_, false); }

 private:
  Outcome parse(tessera_peer* from);
  bool begin_body(Header header, const std::byte* head, tessera_peer* from);
  void end_body(tessera_peer* from);

  const tessera_transport_events& events_;
  BufferPool& buffers_;
  std::unique_ptr<Buffer> buffer_;
  std::size_t start_ = 0;  // of what is not yet parsed
  std::size_t end_ = 0;
  std::size_t missing_ = 0;    // of the item at start_, if its header has come
  std::span<std::byte> body_;  // what has yet to come of it
  bool is_body_zero_copy_ = false;
  bool is_receipt_due_ = false;
  bool has_receipt_ = false;
  bool expects_long_frames_ = false;
  bool is_coalesced_ = false;  // as the latest header says
};

}  // namespace tessera::tcp
