#include "mpi/engine/protocol/receive.hpp"

#include "mpi/base/error.hpp"

namespace tessera::mpi {
namespace {

// A receive from its RTS until its data comes. It owns itself.
class Rendezvous final : public PendingOperation, public Pooled {
 public:
  Rendezvous(Receive& receive, Peer& sender, RequestId send)
      : receive_(receive), sender_(sender), send_(send), id_(sender.pending.add(*this)) {}

  void start(const RtsFrame& rts) {
    const Buffer& target = receive_.target();
    const std::size_t bytes = receive_.wanted_bytes();
    if (bytes == 0) return send_fin();
    if (!target.is_contiguous()) return send_cts({});
    Link& link = sender_.connected_link();
    if (rts.can_put != 0 && link.is_open()) {
      return send_cts(registration_.open(link.transport(), target.base, bytes, TESSERA_ACCESS_PUT));
    }
    on_transfer_end(link.get(static_cast<std::uint64_t>(id_), target.base, bytes, rts.key));
  }

  void on_transfer_end(tessera_transfer_status status) override {
    if (status == TESSERA_DENIED) return send_cts({});
    if (status == TESSERA_STARTED) return;
    ++sender_.protocol.counters.single_copies;
    send_fin();
  }

  void fail(const std::exception_ptr& failure) override { end().fail(failure); }

  bool on_fin(Fin /*outcome*/) override {
    if (!has_sent_cts_) return false;
    end().finish();
    return true;
  }
  Receive* on_data() override { return has_sent_cts_ ? &end() : nullptr; }

 private:
  Receive& end() {
    Receive& receive = receive_;
    sender_.pending.remove(id_);
    delete this;
    return receive;
  }

  void send_fin() {
    sender_.send_control(control_frame(FrameKind::fin, Fin::received, send_));
    end().finish();
  }

  void send_cts(const RemoteKey& key) {
    has_sent_cts_ = true;
    const bool wants_fragments = !receive_.target().is_contiguous();
    sender_.send_control(
        CtsFrame{control_frame(FrameKind::cts, wants_fragments, send_, receive_.wanted_bytes()), id_, key});
  }

  Receive& receive_;
  Peer& sender_;
  RequestId send_;
  RequestId id_;
  Registration registration_;
  bool has_sent_cts_ = false;
};

}  // namespace

Receive::Receive(const Ref<Message>& message, const Buffer& target) : target_(target), layout_(target.layout) {
  take(*message);
}

void Receive::take_or_post() {
  if (const Ref<Message> message = claim_message(key)) return take(*message);
  if (const std::exception_ptr failure = protocol_state().failure_of(key)) return fail(failure);
  protocol_state().posted.add(*this);
}

void Receive::take(Message& message) {
  matched(*message.sender, message.envelope, message.bytes);
  if (message.is_rts) return start_rendezvous(*message.sender, *reinterpret_cast<const RtsFrame*>(message.payload()));
  message.sender->acknowledge(message.bytes, message.send);
  fill_from(message.payload());
}

void Receive::start_rendezvous(Peer& sender, const RtsFrame& rts) {
  if (sender.state == Peer::State::disconnected) return fail(sender.failure);
  (new Rendezvous(*this, sender, rts.id))->start(rts);
}

void Receive::finish_with_size_error() {
  const std::string text =
      fmt::format("the message from rank {} with tag {} has {} bytes", status.source, status.tag, status.bytes);
  if (status.bytes > target_.bytes) {
    status.bytes = target_.bytes;
    return complete_with(std::make_exception_ptr(Error(
        ErrorClass::truncate, fmt::format("{}, but the receive buffer has room for only {}", text, target_.bytes))));
  }
  complete_with(std::make_exception_ptr(
      Error(ErrorClass::type,
            fmt::format(
                "{}, which cannot be numbers of {} bytes each: the datatypes of the send and the receive do not match",
                text, target_.layout->number_size))));
}

void Receive::fail(const std::exception_ptr& failure) {
  if (is_linked()) protocol_state().posted.remove(*this);
  status.bytes = 0;
  complete_with(failure);
}

void Receive::cancel() {
  if (!is_linked()) return;
  protocol_state().posted.remove(*this);
  status.cancelled = true;
  complete();
}

}  // namespace tessera::mpi
