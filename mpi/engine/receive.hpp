#pragma once

#include <optional>

#include "mpi/engine/buffer.hpp"
#include "mpi/engine/fetch_choice.hpp"
#include "mpi/engine/matching.hpp"
#include "mpi/engine/message.hpp"
#include "mpi/engine/observer.hpp"
#include "mpi/engine/request.hpp"

namespace tessera::mpi {

struct TimedAsk {
  FetchChoice::Clock::time_point start;
  float weight = 0;  // of its time; 0 for an ask that nobody chose
};

// One message on its way in. It is posted when it is made, and may live on the stack or in a coroutine.
// A message that is too long fills the buffer, and fails the request with ErrorClass::truncate.
class Receive final : public Request, public PostedEntry {
 public:
  // Field by field, for the reason given at write_tiny.
  [[gnu::always_inline]] Receive(Envelope pattern, const Buffer& target)
      : target_{target.base, target.bytes, target.layout}, layout_(target.layout) {
    key.context = pattern.context;
    key.source = pattern.source;
    key.tag = pattern.tag;
    if (unexpected_messages.arrivals().empty()) {
      posted_receives.add(*this);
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

  // The rest is for the protocol. `take`, or else `matched` and one of the others, completes it sooner or later.
  const Buffer& target() const { return target_; }
  void matched(const Envelope& envelope, std::size_t bytes) {
    status.source = envelope.source;
    status.tag = envelope.tag;
    status.bytes = bytes;
    if (is_observed) [[unlikely]]
      observer::matched(envelope, target_, bytes);
  }
  void fill_from(const std::byte* payload) {
    target_.take_over(0, payload, wanted_bytes());
    finish();
  }
  void take(Message& message);
  void fetch(Peer& sender, std::uint64_t send_token, std::uint64_t address);
  void ask(Peer& sender, std::uint64_t send_token, const TimedAsk& timed, int pushes);
  void finish_body(Peer& sender);
  std::size_t wanted_bytes() const { return status.bytes < target_.bytes ? status.bytes : target_.bytes; }

 private:
  void take_or_post();
  void finish() {
    if (status.bytes > target_.bytes) return finish_truncated();
    if (!target_.is_contiguous() && status.bytes % target_.layout->number_size != 0) return finish_within_number();
    complete();
  }
  void finish_truncated();
  void finish_within_number();

  Buffer target_;
  Ref<const Layout> layout_;
  TimedAsk ask_;
};

// The oldest message that has come and that a receive with this pattern would get. Neither makes progress.
std::optional<Status> peek_message(Envelope pattern);
// The same, but it can then be received only through the result, which is null if there is none.
Ref<Message> claim_message(Envelope pattern);

// Drops the messages of a context that will never be received from again.
void discard_messages(ContextId context);
// The same for every message that the program has sent, once it can post no further receive.
void discard_programs_messages();
inline constinit bool are_receives_over = false;
// Grants a sender's cancel, unless the message has been matched.
void withdraw_message(Peer& sender, std::uint64_t send_token);

}  // namespace tessera::mpi
