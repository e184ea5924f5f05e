// Sends and receives on a communicator: ranks become peers and envelopes here.
#pragma once

#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/objects/communicator.hpp"

namespace tessera::mpi::p2p {

inline constexpr Status kProcNullStatus{.source = kProcNull};

// A complete request with that status.
Ref<Request> receive_from_nobody();

// Gives the request to the communicator's error handler. One that has succeeded needs none, and may be the shared one.
[[gnu::always_inline]] inline Ref<Request> owned_by(Communicator& comm, Ref<Request> request) {
  if (!request->is_complete() || request->has_failed()) request->owner = comm;
  return request;
}

[[gnu::always_inline]] inline void send(const Buffer& data, int dest, int tag, Communicator& comm) {
  if (dest != kProcNull) mpi::send(comm.peer(dest), comm.to(dest, tag), data);
}

[[gnu::always_inline]] inline Ref<Request> start_send(const Buffer& data, int dest, int tag, Communicator& comm) {
  if (dest == kProcNull) return completed_request();
  return owned_by(comm, mpi::start_send(comm.peer(dest), comm.to(dest, tag), data));
}

[[gnu::always_inline]] inline Status receive(const Buffer& target, int source, int tag, Communicator& comm) {
  if (source == kProcNull) return kProcNullStatus;
  return Receive(comm.from(source, tag), target).wait();
}

[[gnu::always_inline]] inline Ref<Request> start_receive(const Buffer& target, int source, int tag,
                                                         Communicator& comm) {
  if (source == kProcNull) return receive_from_nobody();
  return owned_by(comm, new Receive(comm.from(source, tag), target));
}

Ref<Request> start_synchronous_send(const Buffer& data, int dest, int tag, Communicator& comm);

// Any of the start_ functions.
using Starter = Ref<Request> (*)(const Buffer&, int rank, int tag, Communicator&);
Ref<Request> make_persistent(Starter start, const Buffer& data, int rank, int tag, Communicator& comm);

// One half of a send-receive.
struct Half {
  Buffer data;
  int rank;
  int tag;
};

Status exchange(const Half& out, const Half& in, Communicator& comm);
Ref<Request> start_exchange(const Half& out, const Half& in, Communicator& comm);
// For halves that share their buffer.
Status replacing_exchange(const Half& out, const Half& in, Communicator& comm);
Ref<Request> start_replacing_exchange(const Half& out, const Half& in, Communicator& comm);

}  // namespace tessera::mpi::p2p
