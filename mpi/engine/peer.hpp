#pragma once

#include <tessera/transport.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "mpi/engine/credit.hpp"
#include "mpi/engine/eager_loans.hpp"
#include "mpi/engine/fetch_choice.hpp"
#include "mpi/engine/frames.hpp"
#include "mpi/engine/incoming.hpp"
#include "mpi/engine/outgoing.hpp"
#include "mpi/engine/process.hpp"

namespace tessera::mpi {

// A link, and the calls of the transport that made it.
struct Route {
  const tessera_transport* calls = nullptr;
  tessera_link* link = nullptr;
  tessera_link_limits limits{};
};

// Our side of the traffic with one process. What finds no room in the link waits, in order, in the backlog.
class Peer {
 public:
  Peer(ProcessName name, CreditPool& pool) : send_credit(pool), receive_credit(pool), name_(name) {}

  ProcessName name() const { return name_; }

  // Connects on first use.
  const Route& route() {
    if (route_.link == nullptr) connect();
    return route_;
  }

  // If so, the backlog is empty or is being flushed. Never before the first route().
  bool has_room() const { return has_room_; }
  std::size_t frame_limit() const { return route_.limits.frame; }

  std::byte* reserve(std::size_t size) {
    void* frame = route_.calls->reserve(route_.link, size);
    if (frame == nullptr) has_room_ = false;
    return static_cast<std::byte*>(frame);
  }
  void commit(std::size_t size) {
    ++frames_sent;
    if (route_.calls->commit(route_.link, size) != TESSERA_SENT) has_room_ = false;
  }

  // These return false if there is no room.
  template <class Frame>
  bool write(const Frame& frame) {
    std::byte* room = reserve(sizeof frame);
    if (room == nullptr) return false;
    new (room) Frame(frame);
    commit(sizeof frame);
    return true;
  }
  bool write_with_body(const HeadFrame& head, const std::byte* body, bool is_lent);

  void enqueue(Outgoing& outgoing);
  // Sends now or through the backlog, along with whatever credit is owed.
  void tell(ControlFrame frame);
  void on_writable();

  // For an eager message that the credit does not cover. False if the peer has just refused.
  bool ask_for_credit(std::size_t payload_bytes);
  // It is advanced when the answer has come, in the order of these calls.
  void hold_for_credit(Outgoing& outgoing) { awaiting_credit_.push_back(outgoing); }
  void on_credit_grant(std::int64_t loan);

  // One of this peer's eager messages has left our hands. It may be waiting to hear so.
  void acknowledge(std::size_t payload_bytes, std::uint64_t send_token = 0, FrameKind answer = FrameKind::taken) {
    if (receive_credit.note_received(payload_bytes) || send_token != 0) {
      tell({.kind = send_token != 0 ? answer : FrameKind::credit, .send = send_token});
    }
  }

  // The link has broken or cannot be made. That ends the job, unless the peer is of another job and no communicator
  // holds it: then whatever is sent to it is dropped from now on.
  void lose(std::string_view reason);
  bool has_unsent_frames() const { return route_.link != nullptr && !has_room_; }

  SendCredit send_credit;
  ReceiveCredit receive_credit;

  // When the sums over all processes are equal, nothing is on its way. A head with its body counts as one.
  std::int64_t frames_sent = 0;
  std::int64_t frames_received = 0;

  Incoming incoming;
  BySize<FetchChoice> fetch_choices;
  FetchChoice::Clock::time_point last_fetch_end;
  BySize<std::size_t> untimed_bytes;
  BySize<std::uint16_t> allowed_pushes;
  EagerLoans eager_loans;
  std::string card;         // empty until it is needed or learnt
  std::string loss;         // the reason, once it is lost
  int readable_offers = 0;  // ours, that it has not answered
  int open_offers = 0;      // those of them that we have not promised to wait for
  int ties = 0;             // for a process of another job, the communicators that hold it
  int releases_due = 0;     // these three: see parting.hpp
  bool has_said_goodbye = false;
  bool was_told_goodbye = false;

 private:
  void connect();
  void flush();

  Route route_;
  bool has_room_ = false;
  List<Outgoing> awaiting_credit_;
  List<Outgoing> backlog_;
  ProcessName name_;
};

inline Peer& peer_behind(tessera_peer* peer) { return *reinterpret_cast<Peer*>(peer); }
inline tessera_peer* opaque(Peer& peer) { return reinterpret_cast<tessera_peer*>(&peer); }

}  // namespace tessera::mpi
