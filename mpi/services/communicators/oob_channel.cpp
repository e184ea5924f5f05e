#include "mpi/services/communicators/oob_channel.hpp"

#include <fmt/format.h>

#include "mpi/base/stable_hash.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"

namespace tessera::mpi {
namespace {

// With no ranks to go by, source and tag together hold 62 bits that stand for the sender and the purpose.
Envelope bootstrap_envelope(ProcessName sender, std::string_view purpose) {
  const std::uint64_t hash = stable_hash(fmt::format("{} {}", static_cast<std::uint64_t>(sender), purpose));
  return {context_for(kBootstrapContext, Traffic::setup), static_cast<std::int32_t>(hash >> 33),
          static_cast<std::int32_t>(hash & kLargestTag)};
}

}  // namespace

OobChannel OobChannel::within(const Communicator& comm, int rank, int tag, Traffic traffic) {
  return {comm.remote_group().member(rank), comm.to(rank, tag, traffic), comm.from(rank, tag, traffic)};
}

OobChannel OobChannel::bootstrap(ProcessName process, std::string_view purpose) {
  return {process, bootstrap_envelope(job().self(), purpose), bootstrap_envelope(process, purpose)};
}

void OobChannel::send(std::string_view text) const {
  mpi::send(peer_named(process), to, Buffer::contiguous(text.data(), text.size()));
}

std::string OobChannel::receive() const {
  const Ref<Peer> sender = peer_named(process);
  wait_for_sender(from, [&] { return peek_message(from) || sender->state == Peer::State::disconnected; });
  const Ref<Message> message = claim_message(from);
  if (!message) std::rethrow_exception(sender->failure);
  std::string text(message->bytes, '\0');
  Receive(message, Buffer::contiguous(text.data(), text.size())).wait();
  return text;
}

std::string OobChannel::exchange(std::string_view text) const {
  Send outgoing(peer_named(process), to, Buffer::contiguous(text.data(), text.size()));
  std::string answer = receive();
  outgoing.wait();
  return answer;
}

}  // namespace tessera::mpi
