#include "mpi/engine/job/finalize.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "mpi/base/error.hpp"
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

// The worst that a rank has left. Its sends were freed while under way.
enum class Unfinished : char { nothing = '0', sends, session };

std::string key_for(const char* what, int round) { return fmt::format("{}-{:x}-{}", what, job().id, round); }

Unfinished worst_by_shared_keys(PmiClient& manager, int round, Unfinished own) {
  if (own != Unfinished::nothing) manager.put(key_for("unfinished", round), "1");
  if (own == Unfinished::session) manager.put(key_for("session", round), "1");
  manager.fence();
  if (!manager.get(key_for("unfinished", round))) return Unfinished::nothing;
  return manager.get(key_for("session", round)) ? Unfinished::session : Unfinished::sends;
}

// If each rank read every other's key, the launcher's work would grow with the square of the ranks.
Unfinished worst_through_first_rank(PmiClient& manager, int round, Unfinished own) {
  const auto put = [&](const char* what, Unfinished value) {
    manager.put(key_for(what, round), {static_cast<char>(value)});
  };
  const auto get = [&](const char* what, int rank) {
    const std::string value = manager.get(key_for(what, round), rank).value_or("");
    if (value.empty()) fail(ErrorClass::other, "the process manager has lost what rank {} stored with it", rank);
    return static_cast<Unfinished>(value.front());
  };
  put("unfinished", own);
  manager.fence();
  if (job().rank == 0) {
    for (int rank = 1; rank < job().size; ++rank) own = std::max(own, get("unfinished", rank));
    put("worst", own);
  }
  manager.fence();
  return job().rank == 0 ? own : get("worst", 0);
}

// A fence that also tells what any rank has left unfinished.
Unfinished fence_with(PmiClient* manager, int round, Unfinished own) {
  if (manager == nullptr) return own;
  return manager->job().has_shared_keys != 0 ? worst_by_shared_keys(*manager, round, own)
                                             : worst_through_first_rank(*manager, round, own);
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
  const Unfinished sends = has_detached_work() ? Unfinished::sends : Unfinished::nothing;
  const Unfinished worst = fence_with(manager, round, has_open_session ? Unfinished::session : sends);
  if (worst == Unfinished::session) return false;
  if (worst == Unfinished::sends) {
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
