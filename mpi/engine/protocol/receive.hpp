#pragma once

#include <algorithm>

#include "mpi/engine/protocol/unexpected.hpp"

namespace tessera::mpi {

// One message on its way in. It is posted when it is made, and may live on the stack or in a coroutine.
// A message that is too long fills the buffer, and fails the request with ErrorClass::truncate.
class Receive final : public Request, public PostedEntry {
 public:
  // Field by field, for the reason given at send_immediately.
  [[gnu::always_inline]] Receive(Envelope pattern, const Buffer& target)
      : target_{target.base, target.bytes, target.layout}, layout_(target.layout) {
    key.context = pattern.context;
    key.source = pattern.source;
    key.tag = pattern.tag;
    ProtocolState& state = protocol_state();
    if (state.unexpected.arrivals().empty() && !state.has_losses) {
      state.posted.add(*this);
    } else {
      take_or_post();
    }
  }
  Receive(const Ref<Message>& message, const Buffer& target);
  ~Receive() override {
    if (!is_complete()) abandon();
  }

  void cancel() override;
  bool delays_finalize() const override { return false; }

  // The rest is for the protocol.
  const Buffer& target() const { return target_; }
  std::size_t wanted_bytes() const { return std::min(status.bytes, target_.bytes); }
  void matched(const Peer& sender, const Envelope& envelope, std::size_t bytes) {
    status.source = envelope.source;
    status.tag = envelope.tag;
    status.bytes = bytes;
    if (sender.protocol.tracer != nullptr) [[unlikely]]
      sender.protocol.tracer->matched(envelope, target_, bytes);
  }
  void take(Message& message);
  void start_rendezvous(Peer& sender, const RtsFrame& rts);
  void fill_from(const std::byte* payload) {
    target_.copy_out(0, payload, wanted_bytes());
    finish();
  }
  void finish() {
    const bool ends_within_number = !target_.is_contiguous() && status.bytes % target_.layout->number_size != 0;
    status.bytes > target_.bytes || ends_within_number ? finish_with_size_error() : complete();
  }
  void fail(const std::exception_ptr& failure);

 private:
  void take_or_post();
  void finish_with_size_error();

  Buffer target_;
  Ref<const Layout> layout_;
};

// As wait_until, for what the senders of this pattern will do. Throws if they are lost first.
template <class Predicate>
void wait_for_sender(const Envelope& pattern, const Predicate& predicate, const OutsideCause& cause = {}) {
  wait_until([&] { return predicate() || protocol_state().failure_of(pattern); }, cause, {.pattern = &pattern});
  if (!predicate()) std::rethrow_exception(protocol_state().failure_of(pattern));
}

}  // namespace tessera::mpi
