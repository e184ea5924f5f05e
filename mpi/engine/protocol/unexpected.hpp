// Messages that came before their receives.
#pragma once

#include <cstddef>
#include <optional>

#include "mpi/engine/progress/request.hpp"
#include "mpi/engine/protocol/peer.hpp"

namespace tessera::mpi {

// The data of an eager message follows this record, and so does the RTS of any other.
class Message final : public Object, public UnexpectedEntry {
 public:
  static Ref<Message> make(Peer& sender, const HeadFrame& head) {
    return new (pool.allocate(size_for(head.kind == FrameKind::rts, head.bytes))) Message(sender, head);
  }

  Status status() const { return {envelope.source, envelope.tag, bytes}; }
  std::byte* payload() { return reinterpret_cast<std::byte*>(this + 1); }

  const Ref<Peer> sender;
  const std::size_t bytes;
  const RequestId send;  // if that awaits an answer
  const bool is_rts;
  Ref<Object> owner;  // the communicator of a matched probe

 private:
  Message(Peer& from, const HeadFrame& head)
      : UnexpectedEntry(head.envelope),
        sender(from),
        bytes(head.bytes),
        send(head.id),
        is_rts(head.kind == FrameKind::rts) {}

  static std::size_t size_for(bool is_rts, std::size_t bytes) {
    return sizeof(Message) + (is_rts ? sizeof(RtsFrame) : bytes);
  }
  void destroy() override;
};

void keep_unexpected(Ref<Message> message);

// The oldest message that has come and that a receive with this pattern would get. Neither makes progress.
std::optional<Status> peek_message(Envelope pattern);
// The same, but it can then be received only through the result, which is null if there is none.
Ref<Message> claim_message(Envelope pattern);

// Drops the messages of a context that will never be received from again.
void discard_messages(ContextId context);
// The same for all that no receive can come for: the program's once its receives are over, and those of collectives
// that have failed.
void discard_unwanted_messages();
// Grants a sender's cancel, unless the message has been matched.
void cancel_message(Peer& sender, RequestId send);

}  // namespace tessera::mpi
