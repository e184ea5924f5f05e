// Gets and puts that belong to no message, on memory that a peer has registered with its network card.
#pragma once

#include "mpi/engine/progress/request.hpp"
#include "mpi/engine/protocol/peer.hpp"

namespace tessera::mpi {

// It starts when it is made. It is complete when the data is in its place, or when the transport has denied it.
class RdmaRequest final : public Request, private PendingOperation {
 public:
  enum class Direction : bool { get, put };

  // `local` is contiguous.
  RdmaRequest(Peer& peer, Direction direction, const Buffer& local, const RemoteKey& key, std::uint64_t offset);
  ~RdmaRequest() override {
    if (!is_complete()) abandon();
  }

  // If so, the data must go another way.
  bool was_denied() const { return was_denied_; }

 private:
  void on_transfer_end(tessera_transfer_status outcome) override;
  void fail(const std::exception_ptr& failure) override;

  Peer& peer_;
  RequestId id_;
  bool was_denied_ = false;
};

}  // namespace tessera::mpi
