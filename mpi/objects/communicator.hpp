#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "mpi/engine/match/envelope.hpp"
#include "mpi/objects/attributes.hpp"
#include "mpi/objects/communicators/context_blocks.hpp"
#include "mpi/objects/communicators/service_interfaces.hpp"
#include "mpi/objects/communicators/topology.hpp"
#include "mpi/objects/connection.hpp"
#include "mpi/objects/group.hpp"
#include "mpi/objects/info.hpp"

namespace tessera::mpi {

class Peer;

// A process that can have no more communicators gets kNoContext. It tells the others that as it would a context, and
// so connect() fails in all of them.
ContextId take_context_block();
// Throws for kNoContext.
void check_context(ContextId block);

// Ranks passed to peer(), to() and from() are those of the remote group, which for an intracommunicator is its own.
class Communicator final : public ErrorScope {
 public:
  // An intercommunicator if `remote` is not null. It communicates nothing, and until connect() it takes every member's
  // context to be this process's own.
  Communicator(Ref<Group> group, Ref<Group> remote, ContextId own);
  ~Communicator() override;

  // Takes each member's context, by rank. For an intracommunicator the two lists are the same.
  void connect(std::span<const ContextId> local, std::span<const ContextId> remote);

  int rank() const { return rank_; }
  int size() const { return size_; }
  int remote_size() const { return remote_size_; }
  bool is_inter() const { return static_cast<bool>(local_); }
  Group& group() const { return *group_; }
  Group& remote_group() const { return *remote_group_; }
  // The intracommunicator of an intercommunicator's own group, for the library's use; otherwise this one.
  Communicator& local() { return is_inter() ? *local_ : *this; }

  Peer& peer(int rank) const {
    Peer* known = members_[rank].peer.get();
    return known != nullptr ? *known : find_peer(rank);
  }
  Envelope to(int rank, int tag, Traffic traffic = Traffic::point_to_point) const {
    return {context_for(members_[rank].context, traffic), rank_, tag};
  }
  Envelope from(int source, int tag, Traffic traffic = Traffic::point_to_point) const {
    return {context_for(context_, traffic), source, tag};
  }

  ContextId context() const { return context_; }
  ContextId context_of(int rank) const { return members_[rank].context; }

  int next_setup_tag() { return static_cast<int>(setups_++ & kLargestTag); }

  // The node of each rank of group(), numbered from 0 in order of appearance; the same in all members. A process
  // knows only its own job's layout, so in a group of several jobs every process counts as a node.
  std::vector<int> nodes() const;

  Connection& connection() { return connection_; }

  Attributes attributes{*this, ObjectKind::communicator};
  Ref<const Topology> topology;
  Ref<Info> hints;  // null while there are none
  mutable Ref<CollectiveState> collective_state;
  Ref<SendBuffer> send_buffer;

 private:
  struct Member {
    Ref<Peer> peer;  // null until it is first needed
    ContextId context;
  };

  Peer& find_peer(int rank) const;

  ContextId context_;
  int rank_;
  int size_;
  int remote_size_;
  mutable std::vector<Member> members_;
  std::uint32_t setups_ = 0;
  Ref<Group> group_;
  Ref<Group> remote_group_;
  Ref<Communicator> local_;
  Connection connection_;
};

std::vector<Communicator*> living_communicators();
// The one whose own context that is, or null.
Communicator* find_communicator(ContextId block);

}  // namespace tessera::mpi
