// Messages that go out as one frame, unasked.
#pragma once

#include <new>

#include "mpi/engine/buffer.hpp"
#include "mpi/engine/frames.hpp"
#include "mpi/engine/observer.hpp"
#include "mpi/engine/peer.hpp"
#include "mpi/engine/runtime.hpp"

namespace tessera::mpi {

inline void count_eager(Peer& peer, std::size_t bytes) {
  peer.send_credit.spend(bytes);
  ++counters.eager_sends;
  counters.bytes_sent += bytes;
}

// False if the message takes any more thought. If the link has no room afterwards, the frame has not left yet.
//
// Inlined, the envelope stays in registers. Passed to a function, it is put together on the stack and read back in
// other pieces, and such a read waits for all earlier stores: also for the last message's, whose line is on its way
// over.
[[gnu::always_inline]] inline bool write_tiny(Peer& peer, Envelope envelope, const Buffer& data) {
  constexpr std::size_t kLargest = 128;
  const std::size_t bytes = data.bytes;
  if (bytes > kLargest || !data.is_contiguous() || !peer.has_room() || !peer.send_credit.covers(bytes) || is_observed) {
    return false;
  }
  std::byte* frame = peer.reserve(sizeof(EagerFrame) + bytes);
  if (frame == nullptr) return false;
  copy_bytes(frame + sizeof(EagerFrame), data.base, bytes);
  new (frame) EagerFrame{FrameKind::eager, {envelope.context, envelope.source, envelope.tag}};
  peer.commit(sizeof(EagerFrame) + bytes);
  count_eager(peer, bytes);
  return true;
}

}  // namespace tessera::mpi
