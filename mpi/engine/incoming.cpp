#include "mpi/engine/incoming.hpp"

#include "mpi/engine/offers.hpp"
#include "mpi/engine/parting.hpp"
#include "mpi/engine/peer.hpp"
#include "mpi/engine/receive.hpp"
#include "mpi/engine/runtime.hpp"
#include "mpi/engine/send.hpp"

namespace tessera::mpi {
namespace {

[[gnu::always_inline]] inline Receive* match(const Envelope& envelope, std::size_t bytes) {
  auto* receive = static_cast<Receive*>(posted_receives.take(envelope));
  if (receive != nullptr) receive->matched(envelope, bytes);
  return receive;
}

void keep_for_later(Ref<Message> message) {
  ++counters.unexpected_messages;
  unexpected_messages.add(*message.leak());
  if (are_receives_over) [[unlikely]]
    discard_programs_messages();
}

void on_eager(Peer& sender, const EagerFrame& frame, std::size_t bytes) {
  const auto* payload = reinterpret_cast<const std::byte*>(&frame + 1);
  if (Receive* receive = match(frame.envelope, bytes)) [[likely]] {
    receive->fill_from(payload);
    sender.acknowledge(bytes);
  } else {
    Ref<Message> message = Message::eager(sender, frame.envelope, bytes, 0);
    copy_bytes(message->payload(), payload, bytes);
    keep_for_later(std::move(message));
  }
}

void on_offer(Peer& sender, const HeadFrame& offer) {
  if (Receive* receive = match(offer.envelope, offer.bytes)) return fetch_offered(*receive, sender, offer);
  keep_for_later(Message::offer(sender, offer.envelope, offer.bytes, offer.send, offer.address));
}

void on_control(Peer& sender, const ControlFrame& frame) {
  sender.send_credit.earn(static_cast<std::int64_t>(frame.credit));
  switch (frame.kind) {
    case FrameKind::credit:
      return;
    case FrameKind::credit_request: {
      const auto loan = static_cast<std::uint64_t>(sender.receive_credit.lend(frame.bytes));
      return sender.tell({.kind = FrameKind::credit_grant, .bytes = loan});
    }
    case FrameKind::credit_grant:
      return sender.on_credit_grant(static_cast<std::int64_t>(frame.bytes));
    case FrameKind::awaiting:
      return on_awaiting(sender);
    case FrameKind::withdraw:
      return withdraw_message(sender, frame.send);
    case FrameKind::release:
      return void(--sender.releases_due);
    case FrameKind::goodbye:
      return on_goodbye(sender);
    default:
      return behind_token<Send>(frame.send).hear(frame);
  }
}

[[gnu::noinline]] void on_other_frame(Peer& sender, FrameKind kind, const void* frame, std::size_t size) {
  switch (kind) {
    case FrameKind::eager_head:
    case FrameKind::data_head:
      sender.incoming.begin(sender, *static_cast<const HeadFrame*>(frame), false);
      return sender.incoming.append(sender, static_cast<const std::byte*>(frame) + sizeof(HeadFrame),
                                    size - sizeof(HeadFrame));
    case FrameKind::fragment:
      return sender.incoming.append(sender, static_cast<const std::byte*>(frame) + sizeof(FragmentFrame),
                                    size - sizeof(FragmentFrame));
    case FrameKind::offer:
    case FrameKind::awaited_offer:
    case FrameKind::open_offer:
      return on_offer(sender, *static_cast<const HeadFrame*>(frame));
    default:
      return on_control(sender, *static_cast<const ControlFrame*>(frame));
  }
}

}  // namespace

const Buffer& Incoming::begin(Peer& sender, const HeadFrame& head, bool in_one_piece) {
  head_ = head;
  arrived_ = 0;
  receive_ =
      head.kind == FrameKind::data_head ? &behind_token<Receive>(head.address) : match(head.envelope, head.bytes);
  if (receive_ != nullptr && head.bytes <= receive_->target().bytes &&
      (!in_one_piece || receive_->target().is_contiguous())) {
    target_ = {receive_->target().base, head.bytes, receive_->target().layout};
  } else {
    message_ = Message::eager(sender, head.envelope, head.bytes, head.kind == FrameKind::eager_head ? head.send : 0);
    target_ = Buffer::contiguous(message_->payload(), head.bytes);
  }
  return target_;
}

void Incoming::append(Peer& sender, const std::byte* packed, std::size_t bytes) {
  if (bytes > 0) target_.take_over(arrived_, packed, bytes);
  arrived_ += bytes;
  if (arrived_ == target_.bytes) end(sender);
}

// A message joins the queue only when it is whole. No later one of its sender can have overtaken it, but a receive
// may have been posted in the meantime.
void Incoming::end(Peer& sender) {
  if (head_.kind != FrameKind::eager_head && head_.send != 0) {
    sender.tell({.kind = FrameKind::taken, .send = std::exchange(head_.send, 0)});
  }
  if (Ref<Message> message = std::move(message_)) {
    if (receive_ == nullptr) receive_ = match(head_.envelope, head_.bytes);
    return receive_ != nullptr ? receive_->take(*message) : keep_for_later(std::move(message));
  }
  if (head_.kind != FrameKind::data_head) sender.acknowledge(head_.bytes, head_.send);
  receive_->finish_body(sender);
}

void on_frame(tessera_peer* from, const void* frame, std::size_t size) noexcept {
  ++peer_behind(from).frames_received;
  const FrameKind kind = *static_cast<const FrameKind*>(frame);
  if (kind != FrameKind::eager) return on_other_frame(peer_behind(from), kind, frame, size);
  on_eager(peer_behind(from), *static_cast<const EagerFrame*>(frame), size - sizeof(EagerFrame));
}

void* on_head(tessera_peer* from, const void* head, std::size_t /*head_size*/, std::size_t /*body_size*/) noexcept {
  HeadFrame aligned;
  std::memcpy(&aligned, head, sizeof aligned);
  return peer_behind(from).incoming.begin(peer_behind(from), aligned, true).base;
}

void on_body(tessera_peer* from) noexcept {
  ++peer_behind(from).frames_received;
  peer_behind(from).incoming.end(peer_behind(from));
}

}  // namespace tessera::mpi
