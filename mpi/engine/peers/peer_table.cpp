#include "mpi/engine/peers/peer_table.hpp"

#include <algorithm>

#include "mpi/base/error.hpp"
#include "mpi/engine/protocol/dispatch.hpp"
#include "mpi/engine/protocol/receive.hpp"

namespace tessera::mpi {
namespace {

// Whoever was dealing with a departed peer can still ask why it is lost, until so many more have gone.
constexpr std::size_t kKeptDeparted = 16;

PeerRecord& record_of(Peer& peer) { return static_cast<PeerRecord&>(peer); }
PeerTable& table_of(Peer& peer) { return static_cast<PeerTable&>(peer.protocol.owner); }

bool is_missed(const PeerRecord& peer) { return !peer.is_foreign || peer.references > 0; }

void add_frames(const Peer& peer, std::map<std::uint64_t, FrameCounts>& by_job) {
  FrameCounts& counts = by_job[job_id_of(peer.name)];
  counts.sent += peer.link.frames_sent();
  counts.received += peer.frames_received;
}

std::string complaint_about(const Peer& peer, std::string_view reason) {
  return fmt::format("cannot reach rank {}{}: {}", rank_of(peer.name), peer.is_foreign ? " of another job" : "",
                     reason);
}

std::exception_ptr failure_for(const Peer& peer, std::string_view reason) {
  return std::make_exception_ptr(Error(ErrorClass::proc_aborted, complaint_about(peer, reason)));
}

}  // namespace

void PeerTable::open(AddressBook& addresses, Membership& membership) {
  addresses_ = &addresses;
  membership_ = &membership;
  loopback_.emplace(find(job_.self()));
}

void PeerTable::close() {
  const std::exception_ptr stopped = std::make_exception_ptr(Error(ErrorClass::other, "MPI has been finalized"));
  for (const Ref<PeerRecord>& peer : all()) {
    peer->failure = stopped;
    fail_pending_operations(*peer);
    // A predefined communicator keeps its peers for ever, and leak checkers do not follow an exception_ptr.
    peer->failure = nullptr;
  }
  for (PostedEntry* const posted : protocol_.posted.entries()) static_cast<Receive*>(posted)->cancel();
  while (const UnexpectedEntry* const entry = protocol_.unexpected.arrivals().first()) claim_message(entry->envelope);
  transports_.close();
  for (const Ref<PeerRecord>& peer : all()) peer->body = {};

  loopback_.reset();
  to_disconnect_.clear();
  losses_.clear();
  departed_.clear();
  forgotten_frames_.clear();
  peers_.clear();
  protocol_.has_losses = false;
}

tessera_transport_events PeerTable::events() {
  return {
      .size = sizeof(tessera_transport_events),
      .context = this,
      .identify =
          [](void* table, tessera_process name) noexcept {
            return opaque(static_cast<PeerTable*>(table)->find(ProcessName{name}));
          },
      .deliver = on_frame,
      .place = on_head,
      .placed = on_body,
      .writable =
          [](tessera_peer* to) noexcept {
            Peer& peer = peer_behind(to);
            peer.is_lost() ? table_of(peer).on_link_idle(record_of(peer)) : peer.link.on_writable();
          },
      .failed =
          [](tessera_peer* failed, const char* reason) noexcept {
            Peer& peer = peer_behind(failed);
            table_of(peer).lose(peer, reason);
            table_of(peer).on_link_idle(record_of(peer));
          },
      .completed = on_completed,
      .closed =
          [](tessera_peer* closed) noexcept {
            PeerRecord& peer = record_of(peer_behind(closed));
            peer.has_closed = true;
            table_of(peer).lose_if_done(peer);
          },
  };
}

PeerRecord& PeerTable::find(ProcessName name) {
  Ref<PeerRecord>& peer = peers_[name];
  if (!peer) peer = make_ref<PeerRecord>(name, job_id_of(name) != job_.id, protocol_);
  return *peer;
}

std::vector<Ref<PeerRecord>> PeerTable::all() const {
  std::vector<Ref<PeerRecord>> known;
  known.reserve(peers_.size());
  for (const auto& entry : peers_) known.push_back(entry.second);
  return known;
}

const std::string& PeerTable::address_of(PeerRecord& peer) {
  if (peer.address.empty() && !peer.is_foreign) peer.address = addresses_->address_of(peer.name);
  if (peer.address.empty()) fail(ErrorClass::intern, "its address is unknown");
  return peer.address;
}

std::map<std::uint64_t, FrameCounts> PeerTable::frame_counts() const {
  std::map<std::uint64_t, FrameCounts> counts = forgotten_frames_;
  for (const auto& entry : peers_) add_frames(*entry.second, counts);
  return counts;
}

void PeerTable::retain_foreign(ProcessName name) {
  PeerRecord& peer = find(name);
  if (peer.references++ > 0 || peer.state != Peer::State::disconnected) return;
  // A communicator is being made with it, and must hear of the loss once it stands.
  peer.state = Peer::State::lost;
  on_link_idle(peer);
}

void PeerTable::release_foreign(ProcessName name) {
  const auto found = peers_.find(name);
  if (found == peers_.end() || --found->second->references > 0) return;
  PeerRecord& peer = *found->second;
  peer.receive_credit.write_off();
  losses_.erase(name);
  protocol_.has_losses = !losses_.empty();
  lose_if_done(peer);
}

void PeerTable::connect(Peer& peer) {
  try {
    peer.link.open(peer.name == job_.self() ? loopback_->handle()
                                            : transports_.connect(peer.name, address_of(record_of(peer))));
  } catch (const std::exception& failure) {
    lose(peer, failure.what());
  }
}

void PeerTable::lose(Peer& peer, std::string_view reason) {
  if (peer.is_lost()) return;
  PeerRecord& record = record_of(peer);
  record.state = Peer::State::lost;
  record.loss = reason;
  record.failure = failure_for(peer, reason);
  // Without `disconnect`, only the link's next event tells that it has given back a body that it has borrowed.
  const bool may_borrow = peer.link.has_unsent_frames() && peer.link.transport().calls.disconnect == nullptr;
  peer.link.close();
  if (!may_borrow) on_link_idle(record);
}

void PeerTable::lose_if_done(PeerRecord& peer) {
  if (peer.has_closed && !is_missed(peer)) lose(peer, "it has ended");
}

void PeerTable::on_link_idle(PeerRecord& peer) {
  if (peer.state != Peer::State::lost) return;
  to_disconnect_.emplace_back(peer);
  if (!is_linked()) progress().schedule(*this);
}

void PeerTable::run() {
  while (!to_disconnect_.empty()) {
    const Ref<PeerRecord> peer = std::move(to_disconnect_.front());
    to_disconnect_.pop_front();
    if (peer->state == Peer::State::lost) disconnect(*peer);
  }
  if (protocol_.has_losses) fail_receives();
  forget_departed();
}

void PeerTable::disconnect(PeerRecord& peer) {
  if (is_missed(peer)) report_loss(peer);
  const bool is_unused = transports_.disconnect(peer.name);
  fail_pending_operations(peer);
  if (is_unused) peer.body = {};
  if (is_unused && peer.is_foreign) departed_.push_back(peer.name);
}

// Those who have no link to the lost peer would not notice, so the first to do so tells them.
void PeerTable::report_loss(PeerRecord& peer) {
  const std::vector<ProcessName> affected = membership_->on_loss(peer.name, complaint_about(peer, peer.loss));
  const bool is_news = losses_.insert_or_assign(peer.name, Loss{peer.failure, false}).second;
  protocol_.has_losses = true;
  if (!is_news) return;
  const ControlFrame notice = control_frame(FrameKind::notice, Notice::loss, {}, static_cast<std::uint64_t>(peer.name));
  for (const ProcessName other : affected) {
    if (other != job_.self()) find(other).send_control(notice);
  }
}

void PeerTable::on_notice(Peer& sender, Notice notice, std::uint64_t value) {
  if (notice == Notice::release) --record_of(sender).releases_due;
  if (notice == Notice::goodbye) record_of(sender).has_said_goodbye = true;
  if (notice != Notice::loss) return;

  const ProcessName name{value};
  const bool is_own_rank = job_id_of(name) == job_.id && rank_of(name) < job_.size;
  if (name == job_.self() || (!is_own_rank && !peers_.contains(name))) return;
  PeerRecord& peer = find(name);
  if (!is_missed(peer)) return;
  losses_.try_emplace(name, Loss{failure_for(peer, "another rank has lost it"), true});
  protocol_.has_losses = true;
  if (!is_linked()) progress().schedule(*this);
  peer.connected_link();  // Only a link of our own shows whether it has died.
}

std::exception_ptr PeerTable::failure_of(const Envelope& pattern) {
  for (const auto& [name, loss] : losses_) {
    const bool counts = !loss.is_hearsay || needs_all_members(pattern.context);
    if (counts && membership_->depends_on(pattern, name)) return loss.failure;
  }
  return nullptr;
}

void PeerTable::fail_receives() {
  for (PostedEntry* const posted : protocol_.posted.entries()) {
    if (const std::exception_ptr failure = failure_of(posted->key)) static_cast<Receive*>(posted)->fail(failure);
  }
  discard_unwanted_messages();
}

// A record that is still held is looked at again after the next ones.
void PeerTable::forget_departed() {
  for (std::size_t left = departed_.size(); left > kKeptDeparted; --left) {
    const auto found = peers_.find(departed_.front());
    departed_.pop_front();
    if (found == peers_.end()) continue;
    if (found->second->is_shared() || is_missed(*found->second)) {
      departed_.push_back(found->first);
    } else {
      add_frames(*found->second, forgotten_frames_);
      peers_.erase(found);
    }
  }
}

}  // namespace tessera::mpi
