#include "mpi/engine/peer.hpp"

#include <array>

#include "mpi/engine/huge_pages.hpp"
#include "mpi/engine/loopback.hpp"
#include "mpi/engine/pool.hpp"
#include "mpi/engine/runtime.hpp"
#include "mpi/engine/transports.hpp"

namespace tessera::mpi {
namespace {

// Owns itself while it is in the backlog.
class WaitingControl final : public Outgoing, public Pooled {
 public:
  WaitingControl(Peer& peer, const ControlFrame& frame) : peer_(peer), frame_(frame) {}

  void advance() override {
    if (peer_.write(frame_)) delete this;
  }

 private:
  Peer& peer_;
  ControlFrame frame_;
};

constexpr tessera_link_limits kNowhereLimits{.frame = TESSERA_FRAME_MIN, .eager = TESSERA_FRAME_MIN};

const tessera_transport kNowhere{
    .reserve = [](tessera_link* link, std::size_t) -> void* { return link; },
    .commit = [](tessera_link*, std::size_t) { return TESSERA_SENT; },
};

Route route_to_nowhere() {
  alignas(8) static std::array<std::byte, kNowhereLimits.frame> bin;
  return {&kNowhere, reinterpret_cast<tessera_link*>(bin.data()), kNowhereLimits};
}

bool is_of_other_job(ProcessName name) { return job_id_of(name) != job().id; }

}  // namespace

void Peer::connect() {
  try {
    route_ = name_ == job().self() ? loopback_route(*this) : transports.connect(name_, contact_card(name_));
  } catch (const std::exception& failure) {
    lose(failure.what());
  }
  has_room_ = true;
}

void Peer::lose(std::string_view reason) {
  if (!is_of_other_job(name_) || ties > 0) lose_peer(name_, reason);
  loss = reason;
  route_ = route_to_nowhere();
  on_credit_grant(0);
  on_writable();
}

bool Peer::write_with_body(const HeadFrame& head, const std::byte* body, bool is_lent) {
  if (is_lent) count_pinning(body, head.bytes);
  const auto call = is_lent ? route_.calls->lend : route_.calls->send;
  const tessera_send_result result = call(route_.link, &head, sizeof head, body, head.bytes);
  if (result != TESSERA_SENT) has_room_ = false;
  if (result != TESSERA_FULL) ++frames_sent;
  return result != TESSERA_FULL;
}

void Peer::enqueue(Outgoing& outgoing) {
  route();
  backlog_.push_back(outgoing);
  flush();
}

void Peer::tell(ControlFrame frame) {
  // Another job may have ended since it sent. If it has not, the credit goes with the answer to its first request.
  if (route_.link == nullptr && frame.kind == FrameKind::credit && is_of_other_job(name_)) return;
  frame.credit = static_cast<std::uint64_t>(receive_credit.take_refund());
  if (!has_room_ || !write(frame)) enqueue(*new WaitingControl(*this, frame));
}

bool Peer::ask_for_credit(std::size_t payload_bytes) {
  if (!loss.empty() || !send_credit.begin_asking()) return false;
  tell({.kind = FrameKind::credit_request, .bytes = payload_bytes});
  return true;
}

void Peer::on_credit_grant(std::int64_t loan) {
  send_credit.end_asking(loan);
  while (!send_credit.is_asking() && !awaiting_credit_.empty()) awaiting_credit_.first()->advance();
}

void Peer::on_writable() {
  has_room_ = true;
  flush();
}

void Peer::flush() {
  while (has_room_ && !backlog_.empty()) backlog_.first()->advance();
}

bool read_memory(Peer& peer, void* local, std::uint64_t remote, std::size_t bytes) {
  const Route& route = peer.route();
  if (route.calls->read == nullptr) return false;
  const bool is_mutual = peer.readable_offers > 0;
  // A peer with nothing to read may do part of the copy.
  if (!is_mutual) count_pinning(local, bytes);
  if (route.calls->read(route.link, local, remote, bytes, is_mutual ? 1 : 0) == 0) return false;
  ++counters.single_copies;
  return true;
}

bool write_memory(Peer& peer, const void* local, std::uint64_t remote, std::size_t bytes) {
  const Route& route = peer.route();
  return route.calls->write != nullptr && route.calls->write(route.link, local, remote, bytes) != 0;
}

}  // namespace tessera::mpi
