// What one engine says to another. Every frame starts with its kind.
//
//   small message:   eager -->
//   medium message:  eager_head, body -->
//               or:  lent_head, body -->  <-- taken   as soon as it has arrived, whether received or not
//   large message:   offer -->  the receiver reads the sender's memory  <-- taken
//               or:  offer -->  <-- ask   data_head, body -->  and, if the body was only lent,  <-- taken
//               or:  eager_head, body -->  <-- taken   as often as the last ask allowed such a push
//
// A body follows its head directly, through the transport's `send` or as fragments, of which the first may share
// the head's frame.
#pragma once

#include <tessera/transport.h>

#include <cstddef>
#include <cstdint>

#include "mpi/engine/envelope.hpp"

namespace tessera::mpi {

enum class FrameKind : std::uint32_t {
  eager,
  eager_head,
  lent_head,
  offer,
  awaited_offer,  // its sender would answer an ask at once
  open_offer,     // its sender may yet promise that
  awaiting,       // and so it does, for all its open offers so far
  ask,
  data_head,
  fragment,
  taken,
  withdraw,
  withdrawn,
  credit,
  credit_request,
  credit_grant,
  release,  // these two: see parting.hpp
  goodbye,
};

// The payload follows.
struct EagerFrame {
  FrameKind kind;
  Envelope envelope;
};

// A head or an offer, of any kind.
struct HeadFrame {
  FrameKind kind;
  Envelope envelope;
  std::uint64_t bytes;
  std::uint64_t send;     // the sender's token; before a body, 0 unless it waits for `taken`
  std::uint64_t address;  // offer: of the data, if that may be read; data_head: the receiver's token
};

// The next bytes of a body follow.
struct FragmentFrame {
  FrameKind kind;
  Envelope unused;
};
static_assert(sizeof(EagerFrame) == TESSERA_FRAME_PREFIX && sizeof(FragmentFrame) == TESSERA_FRAME_PREFIX);

// An awaiting, ask, taken, withdraw, withdrawn, release or goodbye, or one about credit.
struct ControlFrame {
  FrameKind kind;
  std::uint16_t wants_fragments;  // ask: the body cannot be placed in one piece
  std::uint16_t pushes;           // ask: so many more awaited messages of about this size need no offer
  std::uint64_t send;
  std::uint64_t receive;  // ask: the receiver's token
  std::uint64_t bytes;    // ask: how much of the message; credit_request: its size; credit_grant: the loan
  std::uint64_t credit;   // any: handed back
};

// A token is the address of a request, which only its own process looks behind.
template <class T>
std::uint64_t token_of(const T* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

template <class T>
T& behind_token(std::uint64_t token) {
  return *reinterpret_cast<T*>(static_cast<std::uintptr_t>(token));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace tessera::mpi
