#pragma once

#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/objects/communicator.hpp"
#include "mpi/services/collectives/team.hpp"
#include "mpi/services/one_sided/messages/format.hpp"

namespace tessera::mpi::rma {

// The messages to and from one rank of a window.
class PeerChannel {
 public:
  PeerChannel(const Communicator& communicator, int rank) : communicator_(&communicator), rank_(rank) {}

  int rank() const { return rank_; }
  Peer& peer() const { return communicator_->peer(rank_); }
  // Null unless the rank is lost.
  std::exception_ptr loss() const { return protocol_state().failure_of(pattern(Tag::never)); }

  coll::PendingMessage send(Tag tag, const Buffer& data) const {
    const Envelope envelope = communicator_->to(rank_, static_cast<int>(tag), Traffic::one_sided);
    return coll::PendingMessage(start_send(peer(), envelope, data));
  }

  coll::PendingMessage receive(Tag tag, const Buffer& data) const {
    return coll::PendingMessage(new Receive(pattern(tag), data));
  }

  // These do not wait. They can fail only by the rank's loss, which loss() tells.
  void signal(Tag tag) const { detach(&send(tag, Buffer()).request()); }
  void notify(WindowNotice notice) const {
    static constexpr WindowNotice kNotices[] = {WindowNotice::hello, WindowNotice::lock_changed,
                                                WindowNotice::complete};
    detach(&send(Tag::notice, Buffer::contiguous(&kNotices[static_cast<int>(notice)], sizeof notice)).request());
  }

 private:
  Envelope pattern(Tag tag) const { return communicator_->from(rank_, static_cast<int>(tag), Traffic::one_sided); }

  const Communicator* communicator_;
  int rank_;
};

}  // namespace tessera::mpi::rma
