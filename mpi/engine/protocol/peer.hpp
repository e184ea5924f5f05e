// The state of the protocols: for one peer, and for all of an engine's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <optional>
#include <set>
#include <string_view>
#include <unordered_map>

#include "mpi/base/process_name.hpp"
#include "mpi/engine/match/queues.hpp"
#include "mpi/engine/progress/progress.hpp"
#include "mpi/engine/protocol/credit.hpp"
#include "mpi/engine/protocol/request_table.hpp"
#include "mpi/engine/protocol/selection.hpp"
#include "mpi/engine/transport/link.hpp"

namespace tessera::mpi {

class Message;
class Peer;

// What the protocols need of whoever keeps the peers.
class PeerOwner {
 public:
  // Opens the peer's link, or else loses the peer.
  virtual void connect(Peer& peer) = 0;
  // Safe within an event: the peer's operations fail later, from the ready queue.
  virtual void lose(Peer& peer, std::string_view reason) = 0;
  virtual void on_notice(Peer& sender, Notice notice, std::uint64_t value) = 0;
  // Why no further message with this pattern is to be expected, or null.
  virtual std::exception_ptr failure_of(const Envelope& pattern) = 0;

 protected:
  ~PeerOwner() = default;
};

class MessageTracer {
 public:
  virtual void sent(Peer& peer, const Envelope& envelope, const Buffer& data) = 0;
  virtual void matched(const Envelope& envelope, const Buffer& target, std::size_t bytes) = 0;
  virtual void never_received(const Message& message) = 0;

 protected:
  ~MessageTracer() = default;
};

// For the tool interface.
struct MessageCounters {
  std::uint64_t eager_sends = 0;
  std::uint64_t rendezvous_sends = 0;
  std::uint64_t bytes_sent = 0;
  std::uint64_t unexpected_messages = 0;
  std::uint64_t single_copies = 0;
};

struct ProtocolState {
  std::exception_ptr failure_of(const Envelope& pattern) const {
    return has_losses ? owner.failure_of(pattern) : nullptr;
  }

  PeerOwner& owner;
  MessageTracer* tracer = nullptr;
  MessageCounters counters;
  PostedQueue posted;
  UnexpectedQueue unexpected;
  CreditPool credit;
  std::optional<Protocol> forced;
  // The context blocks of communicators that were freed after a loss. Members that had not heard of it may still send.
  std::set<ContextId> failed_blocks;
  bool has_losses = false;
  bool are_receives_over = false;  // the program's, so what it sends is discarded
};

inline ProtocolState& protocol_state() { return *current<ProtocolState>; }

// The body that is arriving from a peer. It goes straight to its receive if it can, and else into a message.
struct IncomingBody {
  HeadFrame head;
  Buffer target;
  std::size_t arrived = 0;
  Receive* receive = nullptr;
  Ref<Object> storage;
};

class Peer : public Object {
 public:
  // A lost peer is not listened to. Once it is disconnected, its operations have failed, and new ones fail at once.
  enum class State : std::uint8_t { between_frames, within_body, lost, disconnected };

  Peer(ProcessName name, bool is_foreign, ProtocolState& shared)
      : name(name),
        is_foreign(is_foreign),
        protocol(shared),
        send_credit(shared.credit),
        receive_credit(shared.credit) {}

  bool is_lost() const { return state >= State::lost; }

  // Connects on first use. A lost peer's link has no room and no capabilities.
  Link& connected_link() {
    if (!link.is_open() && !is_lost()) protocol.owner.connect(*this);
    return link;
  }

  // Along with whatever credit is owed.
  template <class Frame>
  void send_control(Frame frame) {
    if (is_lost()) return;
    frame.refund = static_cast<std::uint64_t>(receive_credit.take_refund());
    connected_link().post(frame);
  }
  // Any frame ends a sleep, and this one does no more.
  void wake() { send_control(control_frame(FrameKind::credit, CreditStep::refund)); }

  // One of this peer's eager messages has been received or dropped. It may be waiting to hear so.
  void acknowledge(std::size_t payload_bytes, RequestId send = {}, Fin outcome = Fin::received) {
    const bool is_refund_due = receive_credit.note_received(payload_bytes);
    if (send != RequestId{}) return send_control(control_frame(FrameKind::fin, outcome, send));
    // Another job may have ended since it sent. If it has not, the refund goes with the answer to its first request.
    if (is_refund_due && (link.is_open() || !is_foreign)) wake();
  }

  const ProcessName name;
  const bool is_foreign;  // of another job
  State state = State::between_frames;
  ProtocolState& protocol;
  SendCredit send_credit;
  ReceiveCredit receive_credit;
  std::int64_t frames_received = 0;  // a head with its body counts as one
  Link link;
  List<Outgoing> awaiting_credit;
  RequestTable pending;
  IncomingBody body;
  std::unordered_map<RequestId, Message*> cancellable;  // its unexpected messages whose sends await an answer
  std::exception_ptr failure;                           // once it is lost
};

}  // namespace tessera::mpi
