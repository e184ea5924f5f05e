#include "mpi/engine/protocol/dispatch.hpp"

#include <cstring>
#include <memory>
#include <span>

#include "mpi/engine/protocol/receive.hpp"

namespace tessera::mpi {
namespace {

using Bytes = std::span<const std::byte>;

// Where the body of a peer that is not listened to goes.
struct Sink final : Object {
  explicit Sink(std::size_t size) : bytes(new (std::nothrow) std::byte[size]) {}
  const std::unique_ptr<std::byte[]> bytes;
};

// A copy, since the sender may share the memory and change it between a check and a use.
template <class Frame>
std::optional<Frame> read_start(Bytes bytes) {
  if (bytes.size() < sizeof(Frame)) return std::nullopt;
  Frame frame;
  std::memcpy(&frame, bytes.data(), sizeof frame);
  return frame;
}

bool has_no_wildcard(const Envelope& envelope) { return envelope.source >= 0 && envelope.tag != kAnyTag; }

[[gnu::always_inline]] inline Receive* match(Peer& sender, const Envelope& envelope, std::size_t bytes) {
  auto* const receive = static_cast<Receive*>(sender.protocol.posted.take(envelope));
  if (receive != nullptr) receive->matched(sender, envelope, bytes);
  return receive;
}

[[gnu::noinline]] void keep_copy(Peer& sender, const HeadFrame& head, Bytes payload) {
  Ref<Message> message = Message::make(sender, head);
  copy_bytes(message->payload(), payload.data(), payload.size());
  keep_unexpected(std::move(message));
}

bool on_rts(Peer& sender, const RtsFrame& rts) {
  if (!has_no_wildcard(rts.envelope)) return false;
  if (Receive* const receive = match(sender, rts.envelope, rts.bytes)) {
    receive->start_rendezvous(sender, rts);
  } else {
    keep_copy(sender, rts, std::as_bytes(std::span(&rts, 1)));
  }
  return true;
}

bool begin_body(Peer& sender, const HeadFrame& head, bool is_one_piece) {
  IncomingBody& body = sender.body;
  body = {head};
  if (head.kind == FrameKind::data) {
    PendingOperation* const operation = sender.pending.find(head.id);
    body.receive = operation != nullptr ? operation->on_data() : nullptr;
    if (body.receive == nullptr || head.bytes != body.receive->wanted_bytes()) return false;
  } else if (head.kind == FrameKind::eager_head && has_no_wildcard(head.envelope) && head.bytes <= kLargestEager) {
    body.receive = match(sender, head.envelope, head.bytes);
  } else {
    return false;
  }
  const Buffer* const target = body.receive != nullptr ? &body.receive->target() : nullptr;
  if (target != nullptr && head.bytes <= target->bytes && (!is_one_piece || target->is_contiguous())) {
    body.target = {target->base, head.bytes, target->layout};
  } else if (head.kind == FrameKind::data) {
    return false;
  } else {
    const Ref<Message> message = Message::make(sender, head);
    body.target = Buffer::contiguous(message->payload(), head.bytes);
    body.storage = message;
  }
  sender.state = Peer::State::within_body;
  return true;
}

// A message joins the queue only when it is whole. No later one of its sender can have overtaken it, but a receive
// may have been posted in the meantime.
void end_body(Peer& sender) {
  sender.state = Peer::State::between_frames;
  const IncomingBody body = std::exchange(sender.body, {});
  auto* const message = static_cast<Message*>(body.storage.get());
  Receive* const receive = body.receive != nullptr ? body.receive : match(sender, body.head.envelope, body.head.bytes);
  if (receive == nullptr) return keep_unexpected(message);
  if (body.head.kind == FrameKind::eager_head) sender.acknowledge(body.head.bytes, body.head.id);
  message != nullptr ? receive->fill_from(message->payload()) : receive->finish();
}

bool append_to_body(Peer& sender, Bytes packed) {
  IncomingBody& body = sender.body;
  if (packed.size() > body.target.bytes - body.arrived) return false;
  if (!packed.empty()) body.target.copy_out(body.arrived, packed.data(), packed.size());
  body.arrived += packed.size();
  if (body.arrived == body.target.bytes) end_body(sender);
  return true;
}

bool on_credit(Peer& peer, CreditStep step, std::uint64_t value) {
  if (step == CreditStep::request && value <= kLargestEager) {
    const auto granted = static_cast<std::uint64_t>(peer.receive_credit.grant(value));
    peer.send_control(control_frame(FrameKind::credit, CreditStep::grant, {}, granted));
    return true;
  }
  if (step != CreditStep::grant) return step == CreditStep::refund;
  peer.send_credit.end_asking(value);
  while (!peer.send_credit.is_asking() && !peer.awaiting_credit.empty()) peer.awaiting_credit.first()->advance();
  return true;
}

bool on_control(Peer& sender, const ControlFrame& frame, Bytes bytes) {
  sender.send_credit.earn(frame.refund);
  PendingOperation* const operation = sender.pending.find(frame.id);
  switch (frame.kind) {
    case FrameKind::cts: {
      const auto cts = read_start<CtsFrame>(bytes);
      return cts && operation != nullptr && operation->on_cts(*cts);
    }
    case FrameKind::fin:
      return operation != nullptr && operation->on_fin(Fin{frame.detail});
    case FrameKind::cancel:
      cancel_message(sender, frame.id);
      return true;
    case FrameKind::credit:
      return on_credit(sender, CreditStep{frame.detail}, frame.value);
    case FrameKind::notice:
      sender.protocol.owner.on_notice(sender, Notice{frame.detail}, frame.value);
      return true;
    default:
      return false;
  }
}

bool on_other_frame(Peer& sender, Bytes bytes) {
  const auto start = read_start<EagerFrame>(bytes);
  if (!start) return false;
  if (sender.state == Peer::State::within_body) {
    return start->kind == FrameKind::fragment && append_to_body(sender, bytes.subspan(sizeof *start));
  }
  if (start->kind == FrameKind::eager_head || start->kind == FrameKind::data) {
    const auto head = read_start<HeadFrame>(bytes);
    return head && begin_body(sender, *head, false) && append_to_body(sender, bytes.subspan(sizeof *head));
  }
  if (start->kind == FrameKind::rts) {
    const auto rts = read_start<RtsFrame>(bytes);
    return rts && rts->kind == FrameKind::rts && on_rts(sender, *rts);
  }
  const auto control = read_start<ControlFrame>(bytes);
  return control && on_control(sender, *control, bytes);
}

void reject(Peer& sender) {
  sender.protocol.owner.lose(sender,
                             "it sent a frame that breaks the protocol. Do all ranks run the same version of Tessera?");
}

[[gnu::noinline]] void dispatch(Peer& sender, Bytes bytes) {
  if (!sender.is_lost() && !on_other_frame(sender, bytes)) reject(sender);
}

}  // namespace

void on_frame(tessera_peer* from, const void* frame, std::size_t size) noexcept {
  Peer& sender = peer_behind(from);
  ++sender.frames_received;
  const Bytes bytes(static_cast<const std::byte*>(frame), size);
  if (size < sizeof(EagerFrame) || sender.state != Peer::State::between_frames) return dispatch(sender, bytes);
  const EagerFrame start = *static_cast<const EagerFrame*>(frame);
  if (start.kind != FrameKind::eager || !has_no_wildcard(start.envelope)) return dispatch(sender, bytes);

  const Bytes payload = bytes.subspan(sizeof start);
  Receive* const receive = match(sender, start.envelope, payload.size());
  if (receive == nullptr) return keep_copy(sender, {FrameKind::eager, start.envelope, payload.size()}, payload);
  receive->fill_from(payload.data());
  sender.acknowledge(payload.size());
}

void* on_head(tessera_peer* from, const void* head, std::size_t head_size, std::size_t body_size) noexcept {
  Peer& sender = peer_behind(from);
  const auto frame = read_start<HeadFrame>({static_cast<const std::byte*>(head), head_size});
  const bool is_due = frame && frame->bytes == body_size && sender.state == Peer::State::between_frames;
  if (is_due && begin_body(sender, *frame, true)) return sender.body.target.base;
  reject(sender);
  const Ref<Sink> sink = make_ref<Sink>(body_size);
  sender.body.storage = sink;
  return sink->bytes.get();
}

void on_body(tessera_peer* from) noexcept {
  Peer& sender = peer_behind(from);
  ++sender.frames_received;
  if (sender.state == Peer::State::within_body) end_body(sender);
}

void on_completed(tessera_peer* peer, std::uint64_t id, tessera_transfer_status status) noexcept {
  peer_behind(peer).link.note_transfer_end();
  PendingOperation* const operation = peer_behind(peer).pending.find(RequestId{id});
  if (operation != nullptr) operation->on_transfer_end(status);
}

void fail_pending_operations(Peer& peer) {
  peer.state = Peer::State::disconnected;
  peer.link.close();
  peer.receive_credit.write_off();
  for (PendingOperation* const operation : peer.pending.all()) operation->fail(peer.failure);
  if (Receive* const receive = std::exchange(peer.body.receive, nullptr)) receive->fail(peer.failure);
}

}  // namespace tessera::mpi
