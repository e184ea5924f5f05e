#include "mpi/services/communicators/intercommunicators.hpp"

#include "mpi/base/error.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/objects/lifecycle.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/communicators/bootstrap_group.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/communicators/group_description.hpp"
#include "mpi/services/communicators/properties.hpp"

namespace tessera::mpi {
namespace {

void check_disjoint(const Group& local, const GroupDescription& remote) {
  for (const ProcessName member : remote.members) {
    if (const int rank = local.find(member); rank != kUndefined) {
      fail(ErrorClass::comm, "the two groups overlap: rank {} of the local one is in both", rank);
    }
  }
}

void check_leader(const char* name, int rank, const Group& group) {
  if (rank < 0 || rank >= group.size()) {
    fail(ErrorClass::rank, "{} is {}, and must be from 0 to {}", name, rank, group.size() - 1);
  }
}

// Whoever notices a loss tells the members of the communicators that it holds.
bool all_hear_of_losses(const GroupDescription& ours, const GroupDescription& theirs) {
  return world_model.world != nullptr && ours.is_within_own_job() && theirs.is_within_own_job();
}

// For groups whose new communicator is the only one that they share. After the first round all members have it, and
// so hear of any later loss. The second fails on an earlier one, since a rank that knows of it enters no barrier.
void rule_out_unknown_losses(Communicator& local, LeaderExchange& exchange) {
  for (int round = 0; round < 2; ++round) {
    exchange.round([&] {
      barrier(local).wait();
      return std::string();
    });
  }
}

}  // namespace

Ref<Communicator> create_intercommunicator(Communicator& local, int leader, OtherLeader other) {
  LeaderExchange exchange(require_intra(local), leader, std::move(other));
  const ContextId context = take_context_block();
  GroupDescription ours{local.group().members()};
  GroupDescription theirs = GroupDescription::decode(exchange.round([&] {
    BootstrapGroup(local).allgather(context, ours.contexts).wait();
    return ours.encode();
  }));
  check_disjoint(local.group(), theirs);
  // Only now do the members know whether they must open themselves to other jobs.
  if (!ours.is_within_own_job() || !theirs.is_within_own_job()) {
    theirs = GroupDescription::decode(exchange.round([&] {
      allgather_texts(local, public_address(), ours.addresses).wait();
      return ours.encode();
    }));
    theirs.learn_addresses();
  }

  auto inter = make_ref<Communicator>(local.group(), Group::of(theirs.members, local.group().session()), context);
  inter->inherit_error_handler(local);
  if (!all_hear_of_losses(ours, theirs)) rule_out_unknown_losses(local, exchange);
  exchange.finish();
  inter->connect(ours.contexts, theirs.contexts);
  return inter;
}

Ref<Communicator> intercommunicator_through(Communicator& local, int leader, const Communicator* peers,
                                            int remote_leader, int tag) {
  const auto reach = [&] {
    check_leader("remote_leader", remote_leader, peers->remote_group());
    if (local.group().find(peers->remote_group().member(remote_leader)) != kUndefined) {
      fail(ErrorClass::rank, "remote_leader is {}, which is a member of the local group", remote_leader);
    }
    return OobChannel::within(*peers, remote_leader, tag, Traffic::tagged_setup);
  };
  return create_intercommunicator(local, leader, {reach, true});
}

Ref<Communicator> intercommunicator_from_groups(Group& local, int leader, const Group* remote, int remote_leader,
                                                std::string_view tag, const Info* hints, ErrorHandler& handler) {
  if (local.rank() == kUndefined) return nullptr;
  check_leader("local_leader", leader, local);
  const auto reach = [&] {
    check_leader("remote_leader", remote_leader, *remote);
    await_process(remote->member(remote_leader));
    return OobChannel::bootstrap(remote->member(remote_leader), tag);
  };
  Ref<Communicator> ours;
  try {
    ours = create_from_group(local, tag, nullptr, handler);
  } catch (const Error& error) {
    if (local.rank() == leader) tell_other_leader(reach(), error);
    throw;
  }
  Ref<Communicator> inter = create_intercommunicator(*ours, leader, {reach, true});
  adopt_hints(*inter, hints);
  return inter;
}

}  // namespace tessera::mpi
