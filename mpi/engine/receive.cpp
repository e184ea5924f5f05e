#include "mpi/engine/receive.hpp"

#include <algorithm>

#include "mpi/engine/error.hpp"
#include "mpi/engine/peer.hpp"

namespace tessera::mpi {
namespace {

// The queue holds one reference to each of its messages.
Ref<Message> dequeue(UnexpectedEntry& entry) {
  unexpected_messages.remove(entry);
  Ref<Message> message = static_cast<Message*>(&entry);
  message->release();
  return message;
}

void refuse(const Message& message, FrameKind answer) {
  if (message.is_offer) return message.sender.tell({.kind = answer, .send = message.send_token});
  message.sender.acknowledge(message.bytes, message.send_token, answer);
}

template <class Predicate>
void refuse_all(Predicate is_unwanted, FrameKind answer) {
  for (UnexpectedEntry* next = unexpected_messages.arrivals().first(); next != nullptr;) {
    auto& message = static_cast<Message&>(*next);
    next = unexpected_messages.arrivals().after(message);
    if (is_unwanted(message)) refuse(*dequeue(message), answer);
  }
}

template <class Predicate>
void discard_all(Predicate is_over) {
  const auto is_discarded = [&](const Message& message) {
    if (!is_over(message.envelope.context)) return false;
    if (is_checked) observer::never_received(message);
    return true;
  };
  refuse_all(is_discarded, FrameKind::taken);
}

}  // namespace

void Receive::take_or_post() {
  UnexpectedEntry* entry = unexpected_messages.find(key);
  if (entry == nullptr) return posted_receives.add(*this);
  take(*dequeue(*entry));
}

Receive::Receive(const Ref<Message>& message, const Buffer& target) : target_(target), layout_(target.layout) {
  take(*message);
}

void Receive::take(Message& message) {
  matched(message.envelope, message.bytes);
  if (message.is_offer) return fetch(message.sender, message.send_token, message.address);
  message.sender.acknowledge(message.bytes, message.send_token);
  fill_from(message.payload());
}

void Receive::fetch(Peer& sender, std::uint64_t send_token, std::uint64_t address) {
  const std::size_t bytes = wanted_bytes();
  if (bytes == 0 || (address != 0 && target_.is_contiguous() && read_memory(sender, target_.base, address, bytes))) {
    sender.tell({.kind = FrameKind::taken, .send = send_token});
    return finish();
  }
  ask(sender, send_token, {}, 0);
}

void Receive::ask(Peer& sender, std::uint64_t send_token, const TimedAsk& timed, int pushes) {
  ask_ = timed;
  sender.tell({.kind = FrameKind::ask,
               .wants_fragments = !target_.is_contiguous(),
               .pushes = static_cast<std::uint16_t>(pushes),
               .send = send_token,
               .receive = token_of(this),
               .bytes = wanted_bytes()});
}

void Receive::finish_body(Peer& sender) {
  if (ask_.weight != 0) {
    // A body's time does not include the bodies that it had to queue behind.
    const auto start = std::max(ask_.start, sender.last_fetch_end);
    sender.last_fetch_end = FetchChoice::Clock::now();
    sender.fetch_choices[wanted_bytes()].note(Fetch::ask, (sender.last_fetch_end - start) * ask_.weight,
                                              wanted_bytes());
  }
  finish();
}

void Receive::finish_truncated() {
  const std::string text =
      fmt::format("the message from rank {} with tag {} has {} bytes, but the receive buffer has room for only {}",
                  status.source, status.tag, status.bytes, target_.bytes);
  status.bytes = target_.bytes;
  complete_with(std::make_exception_ptr(Error(ErrorClass::truncate, text)));
}

void Receive::finish_within_number() {
  const std::string text = fmt::format(
      "the message from rank {} with tag {} has {} bytes, which cannot be numbers of {} bytes each: "
      "the datatypes of the send and the receive do not match",
      status.source, status.tag, status.bytes, target_.layout->number_size);
  complete_with(std::make_exception_ptr(Error(ErrorClass::type, text)));
}

void Receive::cancel() {
  if (!is_linked()) return;
  posted_receives.remove(*this);
  status.cancelled = true;
  complete();
}

std::optional<Status> peek_message(Envelope pattern) {
  UnexpectedEntry* entry = unexpected_messages.find(pattern);
  return entry != nullptr ? std::optional(static_cast<Message*>(entry)->status()) : std::nullopt;
}

Ref<Message> claim_message(Envelope pattern) {
  UnexpectedEntry* entry = unexpected_messages.find(pattern);
  return entry != nullptr ? dequeue(*entry) : nullptr;
}

void discard_messages(ContextId context) {
  discard_all([&](ContextId other) { return other == context; });
}

void discard_programs_messages() {
  discard_all([](ContextId context) { return traffic_of(context) == Traffic::point_to_point; });
}

void withdraw_message(Peer& sender, std::uint64_t send_token) {
  refuse_all([&](const Message& message) { return &message.sender == &sender && message.send_token == send_token; },
             FrameKind::withdrawn);
}

}  // namespace tessera::mpi
