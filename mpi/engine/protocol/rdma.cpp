#include "mpi/engine/protocol/rdma.hpp"

namespace tessera::mpi {

RdmaRequest::RdmaRequest(Peer& peer, Direction direction, const Buffer& local, const RemoteKey& key,
                         std::uint64_t offset)
    : peer_(peer), id_(peer.pending.add(*this)) {
  Link& link = peer.connected_link();
  const auto id = static_cast<std::uint64_t>(id_);
  on_transfer_end(direction == Direction::get ? link.get(id, local.base, local.bytes, key, offset)
                                              : link.put(id, local.base, local.bytes, key, offset));
}

void RdmaRequest::on_transfer_end(tessera_transfer_status outcome) {
  if (outcome == TESSERA_STARTED) return;
  was_denied_ = outcome == TESSERA_DENIED;
  if (!was_denied_) ++peer_.protocol.counters.single_copies;
  peer_.pending.remove(id_);
  complete();
}

void RdmaRequest::fail(const std::exception_ptr& failure) {
  peer_.pending.remove(id_);
  complete_with(failure);
}

}  // namespace tessera::mpi
