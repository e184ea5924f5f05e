#include "mpi/objects/communicator.hpp"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "core/config/settings.hpp"
#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/engine/protocol/receive.hpp"
#include "mpi/objects/lost_members.hpp"

namespace tessera::mpi {
namespace {

using Living = std::set<std::pair<ContextId, Communicator*>>;

// Never destroyed, since a program may call MPI from its exit handlers.
Living& living() {
  static auto* const all = new Living;
  return *all;
}

ContextId upper_half(ContextId block) { return ContextId{static_cast<std::uint32_t>(block) + kContextsPerBlock / 2}; }

}  // namespace

ContextId take_context_block() {
  static constinit ContextBlocks blocks;
  static const std::int64_t most_alive = settings().number("communicators.limit");
  if (std::ssize(living()) >= most_alive) return kNoContext;
  const ContextId block = blocks.take([](ContextId taken) { return find_communicator(taken) != nullptr; });
  if (blocks.is_reusing()) {
    discard_messages(context_for(block, Traffic::point_to_point));
    protocol_state().failed_blocks.erase(block);
  }
  return block;
}

std::vector<Communicator*> living_communicators() {
  std::vector<Communicator*> all;
  all.reserve(living().size());
  for (const auto& entry : living()) all.push_back(entry.second);
  return all;
}

Communicator* find_communicator(ContextId block) {
  const auto next = living().lower_bound({block, nullptr});
  return next != living().end() && next->first == block ? next->second : nullptr;
}

void check_context(ContextId block) {
  if (block != kNoContext) return;
  fail(ErrorClass::other,
       "a member has too many communicators.\n  Free those that are no longer needed, or raise the setting "
       "communicators.limit ({}).",
       settings().number("communicators.limit"));
}

Communicator::Communicator(Ref<Group> group, Ref<Group> remote, ContextId own)
    : ErrorScope(ObjectKind::communicator),
      context_(own),
      rank_(group->rank()),
      size_(group->size()),
      remote_size_(remote ? remote->size() : size_),
      members_(static_cast<std::size_t>(remote_size_), Member{nullptr, own}),
      group_(std::move(group)),
      remote_group_(remote ? remote : group_),
      connection_(*group_, *remote_group_) {
  if (remote) local_ = make_ref<Communicator>(group_, nullptr, upper_half(own));
  living().emplace(own, this);
}

Communicator::~Communicator() {
  collective_state = nullptr;
  send_buffer = nullptr;
  discard_messages(context_for(context_, Traffic::point_to_point));
  if (has_lost_member(*this)) protocol_state().failed_blocks.insert(block_of(context_));
  release_connection(*this);
  living().erase({context_, this});
}

void Communicator::connect(std::span<const ContextId> local, std::span<const ContextId> remote) {
  std::ranges::for_each(local, check_context);
  std::ranges::for_each(remote, check_context);
  connection_.establish();
  for (int rank = 0; rank < remote_size_; ++rank) members_[rank].context = remote[rank];
  if (!is_inter()) return;
  for (int rank = 0; rank < size_; ++rank) local_->members_[rank].context = upper_half(local[rank]);
}

Peer& Communicator::find_peer(int rank) const {
  members_[rank].peer = &peer_named(remote_group_->member(rank));
  return *members_[rank].peer;
}

std::vector<int> Communicator::nodes() const {
  std::vector<int> nodes(static_cast<std::size_t>(size_));
  if (!group_->is_within_own_job()) {
    std::iota(nodes.begin(), nodes.end(), 0);
    return nodes;
  }
  std::unordered_map<int, int> numbers;
  for (int rank = 0; rank < size_; ++rank) {
    const int node = job().node_of_rank[rank_of(group_->member(rank))];
    nodes[rank] = numbers.try_emplace(node, static_cast<int>(numbers.size())).first->second;
  }
  return nodes;
}

}  // namespace tessera::mpi
