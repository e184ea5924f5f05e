#include "mpi/services/point_to_point/transfers.hpp"

#include "mpi/engine/progress/persistent_request.hpp"
#include "mpi/services/point_to_point/packed_copy.hpp"

namespace tessera::mpi::p2p {
namespace {

// `original` owns the data that goes out, unless that is the user's.
Task run_exchange(Half out, Half in, Communicator& comm, [[maybe_unused]] PackedCopy original) {
  Request& self = co_await ThisRequest{};
  const Ref<Request> sent = start_send(out.data, out.rank, out.tag, comm);
  const Ref<Request> received = start_receive(in.data, in.rank, in.tag, comm);
  self.status = co_await received->settled();
  co_await *sent;
  received->throw_if_failed();
}

}  // namespace

Ref<Request> receive_from_nobody() {
  Ref<Signal> request = make_ref<Signal>();
  request->status = kProcNullStatus;
  request->complete();
  return request;
}

Ref<Request> start_synchronous_send(const Buffer& data, int dest, int tag, Communicator& comm) {
  if (dest == kProcNull) return completed_request();
  return owned_by(comm, new Send(comm.peer(dest), comm.to(dest, tag), data, SendMode::synchronous));
}

Ref<Request> make_persistent(Starter start, const Buffer& data, int rank, int tag, Communicator& comm) {
  Ref<Request> request = make_ref<PersistentRequest>(
      [=, &comm, layout = Ref<const Layout>(data.layout)] { return start(data, rank, tag, comm); });
  request->owner = comm;
  return request;
}

Status exchange(const Half& out, const Half& in, Communicator& comm) {
  if (in.rank == kProcNull) {
    send(out.data, out.rank, out.tag, comm);
    return kProcNullStatus;
  }
  if (out.rank == kProcNull) return receive(in.data, in.rank, in.tag, comm);
  const Ref<Request> sent =
      mpi::start_send(comm.peer(out.rank), comm.to(out.rank, out.tag), out.data, SendMode::blocking);
  Receive received(comm.from(in.rank, in.tag), in.data);
  wait_until([&] { return received.is_complete() && sent->is_complete(); });
  sent->throw_if_failed();
  return received.wait();
}

Ref<Request> start_exchange(const Half& out, const Half& in, Communicator& comm) {
  return owned_by(comm, run_exchange(out, in, comm, {}).request());
}

Status replacing_exchange(const Half& out, const Half& in, Communicator& comm) {
  const PackedCopy original(out.data);
  return exchange({original.buffer(), out.rank, out.tag}, in, comm);
}

Ref<Request> start_replacing_exchange(const Half& out, const Half& in, Communicator& comm) {
  PackedCopy original(out.data);
  const Half copied{original.buffer(), out.rank, out.tag};
  return owned_by(comm, run_exchange(copied, in, comm, std::move(original)).request());
}

}  // namespace tessera::mpi::p2p
