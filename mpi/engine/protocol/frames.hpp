// What one engine says to another. Every frame starts with its kind.
//
//   eager:           eager -->     or  eager_head, body -->     and for a synchronous send  <-- fin
//   get rendezvous:  rts(key) -->  the receiver gets the data   <-- fin
//   put rendezvous:  rts -->       <-- cts(key)                 the sender puts the data    fin -->
//               or:  rts -->       <-- cts                      data, body -->
//
// A body follows its head directly, through the transport's `send` or as fragments, of which the first may share
// the head's frame. A get or a put that is denied goes on as the last line does.
#pragma once

#include <tessera/transport.h>

#include <cstdint>

#include "mpi/engine/match/envelope.hpp"
#include "mpi/engine/transport/registration.hpp"

namespace tessera::mpi {

enum class FrameKind : std::uint32_t { eager, eager_head, data, fragment, rts, cts, fin, cancel, credit, notice };

// A generation and an index, so that a late or false frame finds nothing. 0 is none.
enum class RequestId : std::uint64_t {};

// No sender goes past this, whatever its settings, so a receiver need not believe a larger size.
inline constexpr std::uint64_t kLargestEager = 64 << 20;

// An eager message or a fragment, which has no envelope. The data follows.
struct EagerFrame {
  FrameKind kind;
  Envelope envelope;
};
static_assert(sizeof(EagerFrame) == TESSERA_FRAME_PREFIX);

struct HeadFrame {
  FrameKind kind;
  Envelope envelope;
  std::uint64_t bytes;
  RequestId id;  // data: the receive's. Otherwise the send's, if that awaits an answer.
};

struct RtsFrame : HeadFrame {
  RemoteKey key;          // for a get
  std::uint64_t can_put;  // so a key in the CTS would be of use
};

// What a `fin`, a `credit` or a `notice` is, in its `detail`.
enum class Fin : std::uint32_t { received, cancelled };
enum class CreditStep : std::uint32_t { refund, request, grant };
enum class Notice : std::uint32_t { release, goodbye, loss };

struct ControlFrame {
  FrameKind kind;
  std::uint32_t detail;  // cts: not 0 if the body cannot be placed in one piece
  RequestId id;          // the send's, but in the fin after a put the receive's
  std::uint64_t value;   // cts: the bytes wanted; request: the message's size; grant: the credit; loss: the process
  std::uint64_t refund;  // the credit that any control frame hands back
};

struct CtsFrame : ControlFrame {
  RequestId receive;
  RemoteKey key;  // for a put
};

template <class Detail>
ControlFrame control_frame(FrameKind kind, Detail detail, RequestId id = {}, std::uint64_t value = 0) {
  return {kind, static_cast<std::uint32_t>(detail), id, value};
}

}  // namespace tessera::mpi
