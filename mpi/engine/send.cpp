#include "mpi/engine/send.hpp"

#include <algorithm>
#include <utility>

#include "mpi/engine/huge_pages.hpp"
#include "mpi/engine/matching.hpp"
#include "mpi/engine/observer.hpp"
#include "mpi/engine/peer.hpp"
#include "mpi/engine/runtime.hpp"
#include "mpi/engine/transports.hpp"
#include "mpi/engine/waiting_threads.hpp"

namespace tessera::mpi {
namespace {

// Each fragment costs a fixed time, and the receiver cannot start before the first is whole.
constexpr std::size_t kLargestUncut = 8 << 10;
constexpr std::size_t kFragmentsToOverlap = 4;

bool fits_one_frame(const Peer& peer, const Buffer& data) {
  return data.bytes <= kLargestUncut && sizeof(EagerFrame) + data.bytes <= peer.frame_limit();
}

std::size_t divided_up(std::size_t dividend, std::size_t divisor) { return (dividend + divisor - 1) / divisor; }

// Fragments are of one size, so that each finds cached all of the room that an earlier one used. Whole cache lines of
// data keep the copies aligned at both ends.
std::size_t fragment_bytes(Peer& peer, std::size_t total, SendMode mode) {
  constexpr std::size_t kLine = 64;
  const std::size_t lines = divided_up(total, kLine);
  std::size_t fragments = divided_up(lines, (peer.frame_limit() - sizeof(FragmentFrame)) / kLine);
  if (const std::size_t least = peer.route().limits.smallest_piece; mode == SendMode::awaited && least != 0) {
    fragments = std::max(fragments, std::min(kFragmentsToOverlap, divided_up(total, 2 * least)));
  }
  return divided_up(lines, fragments) * kLine;
}

bool is_better_read(Peer& peer, const Buffer& data, SendMode mode) {
  const Route& route = peer.route();
  if (!data.is_contiguous() || route.calls->read == nullptr) return false;
  if (route.calls->favours_read == nullptr) return data.bytes > route.limits.eager;
  return route.calls->favours_read(route.link, data.base, data.bytes, mode == SendMode::awaited ? 1 : 0) != 0;
}

bool is_better_lent(Peer& peer, std::size_t bytes, bool waits_anyway) {
  const Route& route = peer.route();
  if (route.calls->lend == nullptr || route.calls->favours_loan(route.link, bytes) == 0) return false;
  // A rank that shares its core may not be running, and another job may end without an answer.
  return waits_anyway || (!job().is_crowded && job_id_of(peer.name()) == job().id && peer.eager_loans.take_turn());
}

// Into the frame that has just been reserved.
void fill_frame(Peer& peer, const Buffer& data, std::size_t offset, std::byte* payload, std::size_t bytes) {
  const Route& route = peer.route();
  if (bytes < kSmallestHandedOver || route.calls->is_held_elsewhere == nullptr)
    return data.pack(offset, payload, bytes);
  const bool is_elsewhere = route.calls->is_held_elsewhere(route.link) != 0;
  data.hand_over(offset, payload, bytes, is_elsewhere ? Holder::any_core : Holder::this_core);
  if (!is_elsewhere) demote_lines(payload, bytes);
}

[[gnu::always_inline]] inline bool write_eager(Peer& peer, const Envelope& envelope, const Buffer& data) {
  const std::size_t size = sizeof(EagerFrame) + data.bytes;
  std::byte* frame = peer.reserve(size);
  if (frame == nullptr) return false;
  // The receiver watches the frame's first cache line, and would take it back between two stores that lay far apart.
  fill_frame(peer, data, 0, frame + sizeof(EagerFrame), data.bytes);
  new (frame) EagerFrame{FrameKind::eager, envelope};
  peer.commit(size);
  return true;
}

// If the link has no room afterwards, the frame has not left yet.
[[gnu::always_inline]] inline bool write_at_once(Peer& peer, const Envelope& envelope, const Buffer& data) {
  if (!peer.has_room() || !fits_one_frame(peer, data) || !peer.send_credit.covers(data.bytes)) return false;
  if (!write_eager(peer, envelope, data)) return false;
  count_eager(peer, data.bytes);
  if (is_observed) [[unlikely]]
    observer::sent(peer, envelope, data);
  return true;
}

bool has_eager_size(Peer& peer, const Buffer& data) {
  return data.bytes <= peer.route().limits.eager || fits_one_frame(peer, data);
}

bool may_send_eagerly(Peer& peer, const Buffer& data) {
  return has_eager_size(peer, data) && peer.send_credit.covers(data.bytes);
}

// The receiver would only ask for it. The send still waits for its receive, so that a program always behaves alike.
bool take_push(Peer& peer, const Buffer& data) {
  std::uint16_t& allowed = peer.allowed_pushes[data.bytes];
  if (allowed == 0 || !may_send_eagerly(peer, data)) return false;
  --allowed;
  return true;
}

FrameKind kind_of_offer(SendMode mode, bool is_readable) {
  // Among more ranks than cores, even a process that waits may not be running.
  if (!is_readable || job().is_crowded) return FrameKind::offer;
  return mode == SendMode::awaited ? FrameKind::awaited_offer : FrameKind::open_offer;
}

}  // namespace

void send_any(Peer& peer, Envelope envelope, const Buffer& data) {
  if (!write_at_once(peer, envelope, data)) {
    Send(peer, envelope, data, SendMode::awaited, /*is_alone=*/posted_receives.empty()).wait();
  } else if (!peer.has_room()) {
    Send(peer).wait();
  }
}

Ref<Request> start_any_send(Peer& peer, Envelope envelope, const Buffer& data, SendMode mode) {
  if (!write_at_once(peer, envelope, data)) return new Send(peer, envelope, data, mode);
  if (!peer.has_room()) return new Send(peer);
  return completed_request();
}

Send::Send(Peer& peer) : peer_(peer) { peer_.enqueue(*this); }

Send::Send(Peer& peer, Envelope envelope, const Buffer& data, SendMode mode, bool is_alone)
    : peer_(peer), envelope_(envelope), mode_(mode), is_alone_(is_alone), data_(data), layout_(data.layout) {
  if (is_observed) [[unlikely]]
    observer::sent(peer, envelope, data);
  // A process that only sends has had no reason to look at the credit that came back.
  if (!peer.send_credit.covers(data.bytes) && has_eager_size(peer, data) && !is_poller_asleep()) {
    transports.poll(Transports::Effort::thorough);
  }
  if (must_await_credit()) {
    stage_ = Stage::awaiting_credit;
    peer_.hold_for_credit(*this);
  } else {
    start_protocol();
  }
}

// Only a send that could then complete without its receive is worth asking for.
bool Send::must_await_credit() {
  if (mode_ == SendMode::unanswered || peer_.send_credit.covers(data_.bytes)) return false;
  if (peer_.send_credit.is_asking()) return true;
  return mode_ != SendMode::synchronous && has_eager_size(peer_, data_) && !is_better_read(peer_, data_, mode_) &&
         peer_.ask_for_credit(data_.bytes);
}

void Send::start_protocol() {
  const bool is_readable = mode_ != SendMode::unanswered && is_better_read(peer_, data_, mode_);
  if (is_readable) count_pinning(data_.base, data_.bytes);
  if (is_readable ? mode_ == SendMode::awaited && take_push(peer_, data_)
                  : mode_ == SendMode::unanswered || may_send_eagerly(peer_, data_)) {
    count_eager(peer_, data_.bytes);
    stage_ = Stage::eager;
    awaits_answer_ = is_readable || mode_ == SendMode::synchronous;
  } else {
    ++counters.rendezvous_sends;
    counters.bytes_sent += data_.bytes;
    stage_ = Stage::offer;
    awaits_answer_ = true;
    is_readable_ = is_readable;
    if (is_readable_) ++peer_.readable_offers;
    offer_kind_ = kind_of_offer(mode_, is_readable);
    is_open_ = offer_kind_ == FrameKind::open_offer;
    if (is_open_) {
      ++peer_.open_offers;
      ++open_offers;
    }
  }
  if (awaits_answer_) {
    listing_.send = this;
    listed_.push_back(listing_);
  }
  peer_.enqueue(*this);
}

std::vector<const Send*> Send::unanswered() {
  std::vector<const Send*> sends;
  for (const Listing* listing = listed_.first(); listing != nullptr; listing = listed_.after(*listing)) {
    if (!listing->send->is_complete()) sends.push_back(listing->send);
  }
  return sends;
}

void Send::advance() {
  switch (stage_) {
    case Stage::awaiting_credit:
      if (must_await_credit()) return;
      unlink();
      return start_protocol();
    case Stage::eager:
      if (awaits_answer_ || !fits_one_frame(peer_, data_)) return write_head(FrameKind::eager_head);
      if (write_eager(peer_, envelope_, data_)) stage_ = Stage::written;
      return;
    case Stage::offer:
      return write_offer();
    case Stage::data:
      return write_head(FrameKind::data_head);
    case Stage::fragments:
      return write_with_data(FragmentFrame{FrameKind::fragment}, fragment_bytes_);
    case Stage::written:  // And, since the link has room again, out of our hands.
      unlink();
      if (!awaits_answer_) complete();
      return;
  }
}

void Send::write_offer() {
  const std::uint64_t address =
      is_readable_ || (mode_ != SendMode::awaited && data_.is_contiguous()) ? token_of(data_.base) : 0;
  if (peer_.write(HeadFrame{offer_kind_, envelope_, data_.bytes, token_of(this), address})) stage_ = Stage::written;
}

void Send::write_head(FrameKind kind) {
  const Route& route = peer_.route();
  const bool is_one_piece = route.calls->send != nullptr && data_.is_contiguous() && data_.bytes > 0 && !must_fragment_;
  const bool waits_anyway = kind == FrameKind::data_head || awaits_answer_;
  // A loan frees the sender for other transfers. Without any, it does better to copy: freshly written data is in its
  // cache, and the receiver can copy out side by side.
  const bool may_lend_eagerly = mode_ != SendMode::buffered && !is_alone_;
  const bool is_lent =
      is_one_piece && (waits_anyway || may_lend_eagerly) && is_better_lent(peer_, data_.bytes, waits_anyway);
  if (is_lent && !waits_anyway) kind = FrameKind::lent_head;
  const HeadFrame head{kind, envelope_, data_.bytes, awaits_answer_ || is_lent ? token_of(this) : 0, receive_token_};
  if (is_one_piece) {
    if (!peer_.write_with_body(head, data_.base, is_lent)) return;
    stage_ = Stage::written;
    awaits_answer_ |= is_lent;
    is_eager_loan_ = kind == FrameKind::lent_head;
    if (is_eager_loan_) peer_.eager_loans.note_lent(EagerLoans::Clock::now());
  } else {
    if (data_.bytes > 0) fragment_bytes_ = fragment_bytes(peer_, data_.bytes, mode_);
    // Where frames are cheap, the receiver matches a bare head while the first fragment is being filled.
    write_with_data(head, route.limits.smallest_piece == 0 ? fragment_bytes_ : 0);
  }
}

template <class Frame>
void Send::write_with_data(const Frame& start, std::size_t most) {
  const std::size_t count = std::min({most, data_.bytes - written_, peer_.frame_limit() - sizeof start});
  std::byte* frame = peer_.reserve(sizeof start + count);
  if (frame == nullptr) return;
  if (count > 0) fill_frame(peer_, data_, written_, frame + sizeof start, count);
  new (frame) Frame(start);
  peer_.commit(sizeof start + count);
  written_ += count;
  stage_ = written_ == data_.bytes ? Stage::written : Stage::fragments;
}

void Send::hear(const ControlFrame& answer) {
  awaits_answer_ = false;
  end_offer();
  if (is_eager_loan_) peer_.eager_loans.note_taken(EagerLoans::Clock::now());
  if (answer.kind != FrameKind::ask) {
    status.cancelled = answer.kind == FrameKind::withdrawn;
    if (!is_linked()) complete();
    return;
  }
  if (answer.pushes != 0) peer_.allowed_pushes[data_.bytes] = answer.pushes;
  stage_ = Stage::data;
  data_.bytes = answer.bytes;
  receive_token_ = answer.receive;
  must_fragment_ = answer.wants_fragments != 0;
  if (!is_linked()) peer_.enqueue(*this);
}

void Send::end_offer() {
  if (std::exchange(is_readable_, false)) --peer_.readable_offers;
  close_offer();
}

bool Send::close_offer() {
  if (!std::exchange(is_open_, false)) return false;
  --open_offers;
  --peer_.open_offers;
  return true;
}

void Send::promise_to_wait() {
  if (close_offer() && peer_.open_offers == 0) peer_.tell({.kind = FrameKind::awaiting});
}

void Send::cancel() {
  if (is_complete()) return;
  if (stage_ <= Stage::offer) {
    if (stage_ == Stage::eager) peer_.send_credit.earn(credit_for(data_.bytes));
    end_offer();
    unlink();
    status.cancelled = true;
    complete();
  } else if (awaits_answer_) {
    peer_.tell({.kind = FrameKind::withdraw, .send = token_of(this)});
  }
}

}  // namespace tessera::mpi
