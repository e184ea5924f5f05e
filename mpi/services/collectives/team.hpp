// The ranks that run an algorithm together, and the messages between them.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "mpi/base/buffer.hpp"
#include "mpi/engine/progress/task.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/services/collectives/hierarchy/node_map.hpp"
#include "mpi/services/collectives/pooled_vector.hpp"
#include "mpi/services/collectives/selection/cost_model.hpp"

namespace tessera::mpi::coll {

class ShmBuffer;

// How a rank reaches the others: through a communicator, through out-of-band channels, or in a simulation.
class Messenger {
 public:
  virtual Ref<Request> send(int to, int tag, const Buffer& data, SendMode mode) = 0;
  virtual Ref<Request> receive(int from, int tag, const Buffer& data) = 0;

  Ref<const NodeMap> nodes;  // null between the groups of an intercommunicator
  Medium within_node = Medium::network;

 protected:
  ~Messenger() = default;
};

// A message under way.
class [[nodiscard]] PendingMessage {
 public:
  explicit PendingMessage(Ref<Request> request) : request_(std::move(request)) {}

  Request::Awaiter operator co_await() const { return {*request_, true}; }
  Request& request() const { return *request_; }

 private:
  Ref<Request> request_;
};

// Between the groups of an intercommunicator, `rank` counts in the own group and all else in the other.
class Team {
 public:
  // `owner` keeps the messenger alive. Only a blocking call may bring its node's shared-memory buffer.
  Team(Ref<const Object> owner, Messenger& messenger, int rank, int size, int tag, SendMode mode = SendMode::standard,
       ShmBuffer* shm_buffer = nullptr)
      : owner_(std::move(owner)),
        messenger_(&messenger),
        shm_buffer_(shm_buffer),
        rank_(rank),
        size_(size),
        tag_(tag),
        mode_(mode) {}

  int rank() const { return rank_; }
  int size() const { return size_; }
  // The rank so many places on, going round. The distance may be negative, down to -size.
  int ahead(int distance) const { return (rank_ + distance + size_) % size_; }

  PendingMessage send(int to, const Buffer& data) const {
    return PendingMessage(messenger_->send(member(to), tag_, data, mode_));
  }
  PendingMessage receive(int from, const Buffer& data) const {
    return PendingMessage(messenger_->receive(member(from), tag_, data));
  }

  const NodeMap& nodes() const { return *messenger_->nodes; }
  bool has_two_levels() const { return part_ == Part::all && nodes().has_two_levels(); }
  Medium medium() const { return is_on_one_node() ? messenger_->within_node : Medium::network; }
  // That of the rank's node, or null.
  ShmBuffer* shm_buffer() const { return shm_buffer_; }

  // The two levels of a whole team. Only a leader may ask for the second.
  Team node() const;
  Team leaders() const;

 private:
  enum class Part { all, node, leaders };

  int member(int rank) const { return part_ == Part::all ? rank : members_[rank]; }
  bool is_on_one_node() const { return part_ == Part::node || nodes().node_count() == 1; }
  Team part(Part which, std::span<const int> members, int rank) const;

  Ref<const Object> owner_;
  Messenger* messenger_;
  ShmBuffer* shm_buffer_;
  const int* members_ = nullptr;
  int rank_;
  int size_;
  int tag_;
  SendMode mode_;
  Part part_ = Part::all;
};

// Messages that are under way at once.
class PendingMessages {
 public:
  void add(PendingMessage message) {
    const Request& request = message.request();
    if (!request.is_complete() || request.has_failed()) pending_.push_back(std::move(message));
  }
  void cancel() const {
    for (const PendingMessage& message : pending_) message.request().cancel();
  }

  // Throws the first failure, but only when all have ended, so that no peer is left waiting.
  Task finish();

 private:
  PooledVector<PendingMessage> pending_;
};

Task exchange(const Team& team, int to, Buffer outgoing, int from, Buffer incoming);

// A lost rank ends every other's wait by itself. So after such a failure a rank must pass on nothing, or the next would
// blame the sizes and not know of the loss.
void throw_if_loss(const std::exception_ptr& failure);

// A task that is complete from the start.
Task finished();

// Copies a rank's block to itself, as a message would: too long a one is an error.
void deliver(const Buffer& from, const Buffer& to);

}  // namespace tessera::mpi::coll
