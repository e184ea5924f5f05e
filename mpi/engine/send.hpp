#pragma once

#include <vector>

#include "mpi/engine/buffer.hpp"
#include "mpi/engine/eager.hpp"
#include "mpi/engine/frames.hpp"
#include "mpi/engine/outgoing.hpp"
#include "mpi/engine/process.hpp"
#include "mpi/engine/request.hpp"

namespace tessera::mpi {

// An awaited send is a standard one whose process does nothing else until it is complete. A buffered one must
// complete as early as it can, since its room is limited. An unanswered one is eager whatever its size and the credit,
// for a process that may not know us or may be gone; it may overtake others.
enum class SendMode { standard, awaited, buffered, synchronous, unanswered };

// One message on its way out. It starts when it is made, and may live on the stack or in a coroutine.
// The envelope holds the receiver's context and the sender's rank.
class Send final : public Request, private Outgoing {
 public:
  // It is alone if its process has nothing to receive meanwhile.
  Send(Peer& peer, Envelope envelope, const Buffer& data, SendMode mode = SendMode::standard, bool is_alone = false);
  // For a message that the link has taken but not yet let go.
  explicit Send(Peer& peer);
  ~Send() override {
    if (!is_complete()) abandon();
  }

  void cancel() override;
  void promise_to_wait() override;

  // The receiver's ask, taken or withdrawn.
  void hear(const ControlFrame& answer);

  // For explaining a wait.
  const Peer& peer() const { return peer_; }
  const Envelope& envelope() const { return envelope_; }
  // Those that wait for their receive.
  static std::vector<const Send*> unanswered();

 private:
  struct Listing : ListNode {
    const Send* send;
  };
  static inline constinit List<Listing> listed_;

  // What is to be written next.
  enum class Stage : std::uint8_t { awaiting_credit, eager, offer, data, fragments, written };

  bool must_await_credit();
  void start_protocol();
  void advance() override;
  void end_offer();
  bool close_offer();
  void write_offer();
  void write_head(FrameKind kind);
  template <class Frame>
  void write_with_data(const Frame& start, std::size_t most);

  Peer& peer_;
  Envelope envelope_{};
  SendMode mode_ = SendMode::standard;
  bool is_alone_ = false;
  FrameKind offer_kind_ = FrameKind::offer;
  Stage stage_ = Stage::written;
  bool awaits_answer_ = false;
  bool must_fragment_ = false;
  bool is_readable_ = false;
  bool is_open_ = false;
  bool is_eager_loan_ = false;
  Buffer data_;
  Ref<const Layout> layout_;
  std::size_t fragment_bytes_ = 0;
  std::size_t written_ = 0;
  std::uint64_t receive_token_ = 0;
  Listing listing_;  // in the list if it has ever had to wait for its receive
};

// Standard or awaited sends that make no record at all of a message that leaves at once.
void send_any(Peer& peer, Envelope envelope, const Buffer& data);
Ref<Request> start_any_send(Peer& peer, Envelope envelope, const Buffer& data, SendMode mode);

// The same, with the shortest of paths for tiny messages.
[[gnu::always_inline]] inline void send(Peer& peer, Envelope envelope, const Buffer& data) {
  if (!write_tiny(peer, envelope, data)) return send_any(peer, envelope, data);
  if (!peer.has_room()) [[unlikely]]
    Send(peer).wait();
}

[[gnu::always_inline]] inline Ref<Request> start_send(Peer& peer, Envelope envelope, const Buffer& data,
                                                      SendMode mode = SendMode::standard) {
  if (!write_tiny(peer, envelope, data)) return start_any_send(peer, envelope, data, mode);
  if (!peer.has_room()) return new Send(peer);
  return completed_request();
}

}  // namespace tessera::mpi
