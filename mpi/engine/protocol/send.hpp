#pragma once

#include <new>

#include "mpi/engine/progress/request.hpp"
#include "mpi/engine/protocol/peer.hpp"

namespace tessera::mpi {

// One message on its way out. It starts when it is made, and may live on the stack or in a coroutine.
// The envelope holds the receiver's context and the sender's rank.
class Send final : public Request, public PendingOperation, private Outgoing {
 public:
  Send(Peer& peer, Envelope envelope, const Buffer& data, SendMode mode = SendMode::standard);
  // For a frame that the link has taken but not yet let go.
  explicit Send(Peer& peer);
  ~Send() override {
    if (!is_complete()) abandon();
  }

  void cancel() override;

  bool on_fin(Fin outcome) override;
  bool on_cts(const CtsFrame& cts) override;
  void on_transfer_end(tessera_transfer_status outcome) override;
  void fail(const std::exception_ptr& failure) override { finish(failure); }

  // For explaining a wait, while it is not complete.
  const Peer& peer() const { return peer_; }
  const Envelope& envelope() const { return envelope_; }
  bool awaits_receive() const { return awaits_answer_; }

 private:
  // What is to be written next.
  enum class Stage : std::uint8_t { awaiting_credit, eager, rts, putting, data, fragments, written };

  bool enlist();
  Protocol protocol_with(bool has_credit);
  bool must_await_credit();
  void begin_protocol();
  void advance() override;
  void write_head(FrameKind kind, RequestId id);
  template <class Frame>
  void write_with_data(const Frame& start, std::size_t most);
  void finish(const std::exception_ptr& failure = nullptr);

  Peer& peer_;
  Envelope envelope_{};
  SendMode mode_ = SendMode::standard;
  Stage stage_ = Stage::written;
  bool awaits_answer_ = false;
  bool is_rendezvous_ = false;
  bool must_fragment_ = false;
  Buffer data_;
  Ref<const Layout> layout_;
  std::size_t fragment_bytes_ = 0;
  std::size_t written_ = 0;
  RequestId id_{};
  RequestId receive_id_{};
  Registration registration_;
  RemoteKey key_;
};

inline void count_eager(Peer& peer, std::size_t bytes) {
  peer.send_credit.spend(bytes);
  ++peer.protocol.counters.eager_sends;
  peer.protocol.counters.bytes_sent += bytes;
}

// Writes a message that needs no request, if it is one. If the link has no room afterwards, it has not left yet.
bool send_in_one_frame(Peer& peer, Envelope envelope, const Buffer& data);

// The same, with the shortest of paths for tiny messages.
//
// It is inlined so that the envelope stays in registers. Passed on the stack, it would be stored and loaded in pieces
// of different sizes, and that load would stall until the previous message's stores had left the core.
[[gnu::always_inline]] inline bool send_immediately(Peer& peer, Envelope envelope, const Buffer& data) {
  constexpr std::size_t kLargestTiny = 128;
  const std::size_t bytes = data.bytes;
  if (!peer.link.has_room() || !peer.send_credit.covers(bytes)) return false;
  if (bytes > kLargestTiny || !data.is_contiguous() || peer.protocol.tracer != nullptr) {
    return send_in_one_frame(peer, envelope, data);
  }
  std::byte* const frame = peer.link.reserve(sizeof(EagerFrame) + bytes);
  if (frame == nullptr) return false;
  copy_bytes(frame + sizeof(EagerFrame), data.base, bytes);
  new (frame) EagerFrame{FrameKind::eager, {envelope.context, envelope.source, envelope.tag}};
  peer.link.commit(sizeof(EagerFrame) + bytes);
  count_eager(peer, bytes);
  return true;
}

[[gnu::always_inline]] inline void send(Peer& peer, Envelope envelope, const Buffer& data) {
  if (!send_immediately(peer, envelope, data)) [[unlikely]] {
    Send(peer, envelope, data, SendMode::blocking).wait();
  } else if (!peer.link.has_room()) [[unlikely]] {
    Send(peer).wait();
  }
}

// For a standard or a blocking send.
[[gnu::always_inline]] inline Ref<Request> start_send(Peer& peer, Envelope envelope, const Buffer& data,
                                                      SendMode mode = SendMode::standard) {
  if (!send_immediately(peer, envelope, data)) return new Send(peer, envelope, data, mode);
  if (!peer.link.has_room()) return new Send(peer);
  return completed_request();
}

}  // namespace tessera::mpi
