// What the services above keep in a communicator or a session. Neither may hold a reference back to it.
#pragma once

#include <cstdint>

#include "mpi/base/buffer.hpp"
#include "mpi/base/object.hpp"
#include "mpi/engine/match/envelope.hpp"

namespace tessera::mpi {

class Peer;
class Request;

// Made by the first collective call.
class CollectiveState : public Object {
 public:
  // Each takes the next sequence number, and gives the tag for that call's messages.
  virtual int next_tag() = 0;
  virtual int next_persistent_tag() = 0;
};

// The buffer that a program has attached for buffered sends.
class SendBuffer : public Object {
 public:
  struct Attachment {
    void* address = nullptr;
    std::int64_t bytes = 0;
  };

  virtual Attachment attachment() const = 0;
  // Copies the data and returns. Throws if there is no room, or if the peer is lost.
  virtual void send(Peer& peer, Envelope envelope, const Buffer& data) = 0;
  // Completes when the messages now in it have left. It fails if any since the last flush could not.
  virtual Ref<Request> start_flush() = 0;
};

}  // namespace tessera::mpi
