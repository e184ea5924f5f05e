#include "mpi/services/point_to_point/probes.hpp"

namespace tessera::mpi::p2p {
namespace {

auto has_come(Envelope pattern) {
  return [pattern] { return peek_message(pattern).has_value(); };
}

}  // namespace

Status probe(int source, int tag, Communicator& comm) {
  if (source == kProcNull) return kProcNullStatus;
  const Envelope pattern = comm.from(source, tag);
  wait_for_sender(pattern, has_come(pattern));
  return *peek_message(pattern);
}

std::optional<Status> try_probe(int source, int tag, Communicator& comm) {
  const Envelope pattern = comm.from(source, tag);
  if (source != kProcNull && !test_for(has_come(pattern)) && !protocol_state().failure_of(pattern)) return std::nullopt;
  return probe(source, tag, comm);
}

Claimed claim(int source, int tag, Communicator& comm) {
  Claimed claimed{nullptr, probe(source, tag, comm)};
  if (source != kProcNull) {
    claimed.message = claim_message(comm.from(source, tag));
    claimed.message->owner = comm;
  }
  return claimed;
}

std::optional<Claimed> try_claim(int source, int tag, Communicator& comm) {
  if (!try_probe(source, tag, comm)) return std::nullopt;
  return claim(source, tag, comm);
}

Ref<Request> start_claimed_receive(const Buffer& target, Message* message) {
  if (message == nullptr) return receive_from_nobody();
  Ref<Request> request = new Receive(message, target);
  request->owner = message->owner;
  return request;
}

}  // namespace tessera::mpi::p2p
