#include "mpi/engine/protocol/send.hpp"

#include <algorithm>

#include "mpi/base/huge_pages.hpp"

namespace tessera::mpi {
namespace {

std::size_t divided_up(std::size_t dividend, std::size_t divisor) { return (dividend + divisor - 1) / divisor; }

// Fragments are of one size, so that a reused buffer of the transport's is wholly in the cache. Whole cache lines of
// data keep the copies aligned at both ends. A blocking sender makes several, so that the receiver works alongside.
std::size_t fragment_bytes(const tessera_link_limits& link, std::size_t total, SendMode mode) {
  constexpr std::size_t kLine = 64;
  constexpr std::size_t kFragmentsToOverlap = 4;
  const std::size_t lines = divided_up(total, kLine);
  std::size_t fragments = divided_up(lines, (link.frame - sizeof(EagerFrame)) / kLine);
  if (mode == SendMode::blocking && link.smallest_piece != 0) {
    fragments = std::max(fragments, std::min(kFragmentsToOverlap, divided_up(total, 2 * link.smallest_piece)));
  }
  return divided_up(lines, fragments) * kLine;
}

// Writes a frame with so many bytes of the data after its start. False if there is no room.
template <class Frame>
bool write_frame(Link& link, const Frame& start, const Buffer& data, std::size_t offset, std::size_t bytes) {
  std::byte* const frame = link.reserve(sizeof start + bytes);
  if (frame == nullptr) return false;
  if (link.can(TESSERA_LINK_SHARED_MEMORY)) {
    data.copy_in(offset, frame + sizeof start, bytes, CacheOwner::any_core);
  } else {
    data.pack(offset, frame + sizeof start, bytes);
  }
  // Last: the receiver watches the frame's first cache line, and would take it back between two stores far apart.
  new (frame) Frame(start);
  link.commit(sizeof start + bytes);
  return true;
}

}  // namespace

bool send_in_one_frame(Peer& peer, Envelope envelope, const Buffer& data) {
  if (!fits_one_frame(peer.link.limits(), data)) return false;
  if (!write_frame(peer.link, EagerFrame{FrameKind::eager, envelope}, data, 0, data.bytes)) return false;
  count_eager(peer, data.bytes);
  if (peer.protocol.tracer != nullptr) peer.protocol.tracer->sent(peer, envelope, data);
  return true;
}

Send::Send(Peer& peer) : peer_(peer) {
  if (enlist()) peer_.link.enqueue(*this);
}

Send::Send(Peer& peer, Envelope envelope, const Buffer& data, SendMode mode)
    : peer_(peer), envelope_(envelope), mode_(mode), data_(data), layout_(data.layout) {
  if (peer.protocol.tracer != nullptr) peer.protocol.tracer->sent(peer, envelope, data);
  if (!enlist()) return;
  // A process that only sends has had no reason to look at the credit that came back.
  if (!peer.send_credit.covers(data.bytes) && protocol_with(true) == Protocol::eager) progress().poll_transports();
  if (!must_await_credit()) {
    begin_protocol();
    return;
  }
  stage_ = Stage::awaiting_credit;
  peer.awaiting_credit.push_back(*this);
}

bool Send::enlist() {
  if (peer_.state == Peer::State::disconnected) {
    complete_with(peer_.failure);
    return false;
  }
  id_ = peer_.pending.add(*this);
  return true;
}

Protocol Send::protocol_with(bool has_credit) {
  return select_protocol(peer_.connected_link().limits(), data_, mode_, has_credit, peer_.protocol.forced);
}

// Only a send that could then complete without its receive is worth asking for.
bool Send::must_await_credit() {
  SendCredit& credit = peer_.send_credit;
  if (mode_ == SendMode::out_of_band || credit.covers(data_.bytes)) return false;
  if (credit.is_asking()) return true;
  if (mode_ == SendMode::synchronous || protocol_with(true) != Protocol::eager || !credit.begin_asking()) return false;
  peer_.send_control(control_frame(FrameKind::credit, CreditStep::request, {}, data_.bytes));
  return true;
}

void Send::begin_protocol() {
  const Protocol protocol = protocol_with(peer_.send_credit.covers(data_.bytes));
  is_rendezvous_ = protocol != Protocol::eager;
  awaits_answer_ = is_rendezvous_ || mode_ == SendMode::synchronous;
  stage_ = is_rendezvous_ ? Stage::rts : Stage::eager;
  if (is_rendezvous_) {
    ++peer_.protocol.counters.rendezvous_sends;
    peer_.protocol.counters.bytes_sent += data_.bytes;
    if (data_.is_contiguous()) count_pinning(data_.base, data_.bytes);
  } else {
    count_eager(peer_, data_.bytes);
  }
  if (protocol == Protocol::get)
    key_ = registration_.open(peer_.link.transport(), data_.base, data_.bytes, TESSERA_ACCESS_GET);
  peer_.link.enqueue(*this);
}

void Send::advance() {
  Link& link = peer_.link;
  switch (stage_) {
    case Stage::awaiting_credit:
      if (must_await_credit()) return;
      unlink();
      return begin_protocol();
    case Stage::eager:
      if (awaits_answer_ || !fits_one_frame(link.limits(), data_)) {
        return write_head(FrameKind::eager_head, awaits_answer_ ? id_ : RequestId{});
      }
      return write_with_data(EagerFrame{FrameKind::eager, envelope_}, data_.bytes);
    case Stage::rts: {
      const bool can_put = link.can(TESSERA_LINK_PUT) && data_.is_contiguous() && key_.transport_tag == 0;
      if (link.write(RtsFrame{{FrameKind::rts, envelope_, data_.bytes, id_}, key_, can_put})) stage_ = Stage::written;
      return;
    }
    case Stage::data:
      return write_head(FrameKind::data, receive_id_);
    case Stage::fragments:
      return write_with_data(EagerFrame{FrameKind::fragment}, fragment_bytes_);
    case Stage::putting:
      return unlink();
    case Stage::written:  // The link has room again, so it no longer borrows the data.
      return awaits_answer_ ? unlink() : finish();
  }
}

void Send::write_head(FrameKind kind, RequestId id) {
  Link& link = peer_.link;
  const HeadFrame head{kind, envelope_, data_.bytes, id};
  if (link.can_send_body() && data_.is_contiguous() && data_.bytes > 0 && !must_fragment_) {
    if (link.write_with_body(&head, sizeof head, data_.base, data_.bytes)) stage_ = Stage::written;
    return;
  }
  if (data_.bytes > 0) fragment_bytes_ = fragment_bytes(link.limits(), data_.bytes, mode_);
  // Where frames are cheap, the receiver matches a bare head while the first fragment is being filled.
  write_with_data(head, link.limits().smallest_piece == 0 ? fragment_bytes_ : 0);
}

template <class Frame>
void Send::write_with_data(const Frame& start, std::size_t most) {
  const std::size_t bytes = std::min({most, data_.bytes - written_, peer_.link.limits().frame - sizeof start});
  if (!write_frame(peer_.link, start, data_, written_, bytes)) return;
  written_ += bytes;
  stage_ = written_ == data_.bytes ? Stage::written : Stage::fragments;
}

bool Send::on_fin(Fin outcome) {
  if (stage_ != Stage::written || !awaits_answer_) return false;
  awaits_answer_ = false;
  status.cancelled = outcome == Fin::cancelled;
  if (!is_linked()) finish();
  return true;
}

bool Send::on_cts(const CtsFrame& cts) {
  if (stage_ != Stage::written || !awaits_answer_ || !is_rendezvous_ || cts.value > data_.bytes) return false;
  awaits_answer_ = false;
  data_.bytes = cts.value;
  receive_id_ = cts.receive;
  must_fragment_ = cts.detail != 0;
  stage_ = Stage::putting;
  on_transfer_end(data_.is_contiguous()
                      ? peer_.link.put(static_cast<std::uint64_t>(id_), data_.base, data_.bytes, cts.key)
                      : TESSERA_DENIED);
  return true;
}

void Send::on_transfer_end(tessera_transfer_status outcome) {
  if (outcome == TESSERA_STARTED) return;
  if (outcome == TESSERA_DONE) {
    ++peer_.protocol.counters.single_copies;
    peer_.send_control(control_frame(FrameKind::fin, Fin::received, receive_id_));
  }
  // The receiver needs that frame, so even after a put the send is complete only once the backlog has passed it on.
  stage_ = outcome == TESSERA_DONE ? Stage::written : Stage::data;
  if (is_linked()) unlink();
  peer_.link.enqueue(*this);
}

void Send::cancel() {
  if (is_complete()) return;
  if (stage_ <= Stage::rts) {
    if (stage_ == Stage::eager) peer_.send_credit.earn(static_cast<std::uint64_t>(credit_for(data_.bytes)));
    status.cancelled = true;
    finish();
  } else if (awaits_answer_) {
    peer_.send_control(control_frame(FrameKind::cancel, 0, id_));
  }
}

void Send::finish(const std::exception_ptr& failure) {
  if (is_linked()) unlink();
  peer_.pending.remove(id_);
  registration_.reset();
  complete_with(failure);
}

}  // namespace tessera::mpi
