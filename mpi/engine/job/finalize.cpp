#include "mpi/engine/job/finalize.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpi/engine/engine.hpp"
#include "mpi/engine/protocol/unexpected.hpp"

namespace tessera::mpi {
namespace {

// Until each has come, or its sender is lost.
void await_releases() {
  for (const Ref<PeerRecord>& peer : engine().peers.all()) {
    if (peer->releases_due <= 0) continue;
    peer->connected_link();  // Only a link shows that its peer has died.
    wait_until([&] { return peer->releases_due <= 0 || peer->is_lost(); }, {}, {.is_fence = true});
  }
}

struct Unfinished {
  bool has_session;
  bool has_sends;  // that were freed while under way
};

// A fence that also tells what any rank has left unfinished.
Unfinished fence_with(PmiClient* manager, int round, Unfinished own) {
  if (manager == nullptr) return own;
  const auto key = [round](const char* what) { return fmt::format("{}-{:x}-{}", what, job().id, round); };
  if (own.has_session || own.has_sends) manager->put(key("unfinished"), "1");
  if (own.has_session) manager->put(key("session"), "1");
  manager->fence();
  if (!manager->get(key("unfinished"))) return {};
  const bool has_session = manager->get(key("session")).has_value();
  return {has_session, !has_session};
}

bool is_owed_goodbye(const Ref<PeerRecord>& peer) {
  const bool has_dealt = peer->link.frames_sent() + peer->frames_received > 0;
  return has_dealt && !peer->was_told_goodbye && !peer->is_foreign && peer->name != job().self();
}

bool is_saying_goodbye(const Ref<PeerRecord>& peer) {
  return peer->was_told_goodbye && !peer->is_lost() && (!peer->has_said_goodbye || peer->link.has_unsent_frames());
}

}  // namespace

void expect_release(ProcessName from) { ++engine().peers.find(from).releases_due; }
void cancel_release(ProcessName from) { --engine().peers.find(from).releases_due; }
void send_release(ProcessName to) { peer_named(to).send_control(control_frame(FrameKind::notice, Notice::release)); }

// Past the first fence, a freed send without a receive will get none.
bool finalize_with_job(PmiClient* manager, int round, bool has_open_session) {
  if (!has_open_session) await_releases();
  const Unfinished any = fence_with(manager, round, {has_open_session, has_detached_work()});
  if (any.has_session) return false;
  if (any.has_sends) {
    protocol_state().are_receives_over = true;
    discard_unwanted_messages();
    wait_until([] { return !has_detached_work(); });
    if (manager != nullptr) manager->fence();
    protocol_state().are_receives_over = false;
  }
  return true;
}

// A peer that we had not heard from may yet speak, so those that are owed a goodbye are looked for again.
void finalize_with_peers() {
  await_releases();
  const auto any_peer = [](auto predicate) { return std::ranges::any_of(engine().peers.all(), predicate); };
  do {
    for (const Ref<PeerRecord>& peer : engine().peers.all()) {
      if (!is_owed_goodbye(peer)) continue;
      peer->was_told_goodbye = true;
      peer->send_control(control_frame(FrameKind::notice, Notice::goodbye));
    }
    wait_until([&] { return any_peer(is_owed_goodbye) || !any_peer(is_saying_goodbye); }, {}, {.is_fence = true});
  } while (any_peer(is_owed_goodbye));
}

}  // namespace tessera::mpi
