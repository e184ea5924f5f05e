#include "mpi/engine/parting.hpp"

#include <algorithm>
#include <utility>

#include "mpi/engine/peer.hpp"
#include "mpi/engine/peer_directory.hpp"
#include "mpi/engine/progress.hpp"
#include "mpi/engine/runtime.hpp"

namespace tessera::mpi {
namespace {

bool is_parting = false;

void say_goodbye(Peer& peer) {
  if (!std::exchange(peer.was_told_goodbye, true)) peer.tell({.kind = FrameKind::goodbye});
}

bool has_dealt_with(const Peer& peer) {
  return job_id_of(peer.name()) == job().id && peer.name() != job().self() &&
         peer.frames_sent + peer.frames_received > 0;
}

}  // namespace

void expect_release(ProcessName from) { ++peer_named(from).releases_due; }
void cancel_release(ProcessName from) { --peer_named(from).releases_due; }
void send_release(ProcessName to) { peer_named(to).tell({.kind = FrameKind::release}); }

void await_releases() {
  for (Peer* peer : known_peers()) {
    if (peer->releases_due <= 0) continue;
    peer->route();  // Only a link shows that its peer has died.
    wait_until([&] { return peer->releases_due <= 0 || !peer->loss.empty(); }, {}, {.is_fence = true});
  }
}

void part_from_peers() {
  is_parting = true;
  for (Peer* peer : known_peers()) {
    if (has_dealt_with(*peer)) say_goodbye(*peer);
  }
  const auto is_unfinished = [](const Peer* peer) {
    return peer->was_told_goodbye && (!peer->has_said_goodbye || peer->has_unsent_frames());
  };
  wait_until([&] { return std::ranges::none_of(known_peers(), is_unfinished); }, {}, {.is_fence = true});
  is_parting = false;
}

// The sender may be one that we had not heard from when we began to part.
void on_goodbye(Peer& sender) {
  sender.has_said_goodbye = true;
  if (is_parting) say_goodbye(sender);
}

}  // namespace tessera::mpi
