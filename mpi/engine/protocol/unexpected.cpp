#include "mpi/engine/protocol/unexpected.hpp"

namespace tessera::mpi {
namespace {

// The queue holds one reference to each of its messages.
Ref<Message> dequeue(UnexpectedEntry& entry) {
  protocol_state().unexpected.remove(entry);
  Ref<Message> message = static_cast<Message*>(&entry);
  message->release();
  if (message->send != RequestId{}) message->sender->cancellable.erase(message->send);
  return message;
}

void refuse(const Message& message, Fin outcome) {
  if (message.is_rts) return message.sender->send_control(control_frame(FrameKind::fin, outcome, message.send));
  message.sender->acknowledge(message.bytes, message.send, outcome);
}

void discard(const Message& message) {
  if (MessageTracer* const tracer = protocol_state().tracer) tracer->never_received(message);
  refuse(message, Fin::received);
}

bool is_unwanted(const Envelope& envelope) {
  const ProtocolState& state = protocol_state();
  if (state.are_receives_over && traffic_of(envelope.context) == Traffic::point_to_point) return true;
  return needs_all_members(envelope.context) &&
         (state.failure_of(envelope) || state.failed_blocks.contains(block_of(envelope.context)));
}

}  // namespace

void Message::destroy() {
  const std::size_t allocated = size_for(is_rts, bytes);
  this->~Message();
  pool.free(this, allocated);
}

void keep_unexpected(Ref<Message> message) {
  ++protocol_state().counters.unexpected_messages;
  if (is_unwanted(message->envelope)) [[unlikely]]
    return discard(*message);
  if (message->send != RequestId{}) message->sender->cancellable[message->send] = message.get();
  protocol_state().unexpected.add(*message.leak());
}

std::optional<Status> peek_message(Envelope pattern) {
  UnexpectedEntry* const entry = protocol_state().unexpected.find(pattern);
  return entry != nullptr ? std::optional(static_cast<Message*>(entry)->status()) : std::nullopt;
}

Ref<Message> claim_message(Envelope pattern) {
  UnexpectedEntry* const entry = protocol_state().unexpected.find(pattern);
  return entry != nullptr ? dequeue(*entry) : nullptr;
}

void discard_messages(ContextId context) {
  while (const Ref<Message> message = claim_message({context, kAnySource, kAnyTag})) discard(*message);
}

void discard_unwanted_messages() {
  const List<UnexpectedEntry>& arrivals = protocol_state().unexpected.arrivals();
  for (UnexpectedEntry* next = arrivals.first(); next != nullptr;) {
    UnexpectedEntry& entry = *std::exchange(next, arrivals.after(*next));
    if (is_unwanted(entry.envelope)) discard(*dequeue(entry));
  }
}

void cancel_message(Peer& sender, RequestId send) {
  const auto found = sender.cancellable.find(send);
  if (found != sender.cancellable.end()) refuse(*dequeue(*found->second), Fin::cancelled);
}

}  // namespace tessera::mpi
