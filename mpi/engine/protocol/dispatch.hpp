// What becomes of the frames that transports deliver. None is believed: one that makes no sense loses its sender.
#pragma once

#include <tessera/transport.h>

#include "mpi/engine/protocol/peer.hpp"

namespace tessera::mpi {

inline Peer& peer_behind(tessera_peer* peer) { return *reinterpret_cast<Peer*>(peer); }
inline tessera_peer* opaque(Peer& peer) { return reinterpret_cast<tessera_peer*>(&peer); }

// Handlers of tessera_transport_events.
void on_frame(tessera_peer* from, const void* frame, std::size_t size) noexcept;
void* on_head(tessera_peer* from, const void* head, std::size_t head_size, std::size_t body_size) noexcept;
void on_body(tessera_peer* from) noexcept;
void on_completed(tessera_peer* peer, std::uint64_t id, tessera_transfer_status status) noexcept;

// For a lost peer, once no transport touches its operations' memory any more.
void fail_pending_operations(Peer& peer);

}  // namespace tessera::mpi
