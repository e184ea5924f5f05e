// The ranks that run an algorithm together, and the messages between them.
#pragma once

#include <cstddef>
#include <span>
#include <utility>

#include "mpi/base/buffer.hpp"
#include "mpi/engine/progress/task.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/services/collectives/cost_model.hpp"
#include "mpi/services/collectives/node_map.hpp"
#include "mpi/services/collectives/pooled_vector.hpp"

namespace tessera::mpi::coll {

class Board;

// One rank's way to the others: a communicator's, or that of a simulated rank in a test.
class Fabric {
 public:
  virtual Ref<Request> send(int to, int tag, const Buffer& data, SendMode mode) = 0;
  virtual Ref<Request> receive(int from, int tag, const Buffer& data) = 0;

  Ref<const NodeMap> nodes;  // null between the groups of an intercommunicator
  Medium within_node = Medium::network;

 protected:
  ~Fabric() = default;
};

// A message under way.
class [[nodiscard]] Transfer {
 public:
  explicit Transfer(Ref<Request> request) : request_(std::move(request)) {}

  Request::Awaiter operator co_await() const { return {*request_, true}; }
  Request& request() const { return *request_; }

 private:
  Ref<Request> request_;
};

// Between the groups of an intercommunicator, `rank` counts in the own group and all else in the other.
class Team {
 public:
  // `owner` keeps the fabric alive. Only a blocking call may bring its node's board.
  Team(Ref<const Object> owner, Fabric& fabric, int rank, int size, int tag, SendMode mode = SendMode::standard,
       Board* board = nullptr)
      : owner_(std::move(owner)), fabric_(&fabric), board_(board), rank_(rank), size_(size), tag_(tag), mode_(mode) {}

  int rank() const { return rank_; }
  int size() const { return size_; }
  // The rank so many places on, going round. The distance may be negative, down to -size.
  int ahead(int distance) const { return (rank_ + distance + size_) % size_; }

  Transfer send(int to, const Buffer& data) const { return Transfer(fabric_->send(member(to), tag_, data, mode_)); }
  Transfer receive(int from, const Buffer& data) const { return Transfer(fabric_->receive(member(from), tag_, data)); }

  const NodeMap& nodes() const { return *fabric_->nodes; }
  bool has_two_levels() const { return part_ == Part::all && nodes().has_two_levels(); }
  Medium medium() const { return is_on_one_node() ? fabric_->within_node : Medium::network; }
  // That of the rank's node, or null.
  Board* board() const { return board_; }

  // The two levels of a whole team. Only a leader may ask for the second.
  Team node() const;
  Team leaders() const;

 private:
  enum class Part { all, node, leaders };

  int member(int rank) const { return part_ == Part::all ? rank : members_[rank]; }
  bool is_on_one_node() const { return part_ == Part::node || nodes().node_count() == 1; }
  Team part(Part which, std::span<const int> members, int rank) const;

  Ref<const Object> owner_;
  Fabric* fabric_;
  Board* board_;
  const int* members_ = nullptr;
  int rank_;
  int size_;
  int tag_;
  SendMode mode_;
  Part part_ = Part::all;
};

// Messages that are under way at once.
class Transfers {
 public:
  void add(Transfer transfer) {
    const Request& request = transfer.request();
    if (!request.is_complete() || request.has_failed()) pending_.push_back(std::move(transfer));
  }
  // Throws the first failure, but only when all have ended, so that no peer is left waiting.
  Task finish();

 private:
  PooledVector<Transfer> pending_;
};

Task exchange(const Team& team, int to, Buffer outgoing, int from, Buffer incoming);

// A task that is complete from the start.
Task finished();

// Copies a rank's block to itself, as a message would: too long a one is an error.
void deliver(const Buffer& from, const Buffer& to);

}  // namespace tessera::mpi::coll
