#include "mpi/services/communicators/intercommunicators.hpp"

#include <optional>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/runtime.hpp"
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

}  // namespace

std::string run_at_leader(Communicator& comm, int leader, const std::function<std::string()>& work) {
  std::string outcome;  // The last character is the error class.
  if (comm.rank() == leader) {
    try {
      outcome = work() + static_cast<char>(ErrorClass::success);
    } catch (const Error& error) {
      outcome = std::string(error.what()) + static_cast<char>(error.error_class());
    }
  }
  bcast_text(comm, outcome, leader).wait();
  const auto error_class = static_cast<ErrorClass>(outcome.back());
  outcome.pop_back();
  if (error_class != ErrorClass::success) throw Error(error_class, outcome);
  return outcome;
}

Ref<Communicator> create_intercommunicator(Communicator& local, int leader,
                                           const std::function<OobChannel()>& reach_other_leader) {
  const ContextId context = take_context_block();
  GroupDescription ours{local.group().members()};
  BootstrapGroup(require_intra(local)).allgather(context, ours.contexts).wait();

  std::optional<OobChannel> channel;
  const auto exchange_descriptions = [&] {
    if (!channel) channel = reach_other_leader();
    return channel->exchange(ours.encode());
  };
  GroupDescription theirs = GroupDescription::decode(run_at_leader(local, leader, exchange_descriptions));
  check_disjoint(local.group(), theirs);
  // Only now do the members know whether they must open themselves to other jobs.
  if (!ours.is_within_own_job() || !theirs.is_within_own_job()) {
    allgather_texts(local, public_address(), ours.addresses).wait();
    theirs = GroupDescription::decode(run_at_leader(local, leader, exchange_descriptions));
    theirs.learn_addresses();
  }

  auto inter = make_ref<Communicator>(local.group(), Group::of(theirs.members, local.group().session()), context);
  inter->inherit_error_handler(local);
  inter->connect(ours.contexts, theirs.contexts);
  return inter;
}

Ref<Communicator> intercommunicator_through(Communicator& local, int leader, const Communicator* peers,
                                            int remote_leader, int tag) {
  return create_intercommunicator(local, leader, [&] {
    check_leader("remote_leader", remote_leader, peers->remote_group());
    if (local.group().find(peers->remote_group().member(remote_leader)) != kUndefined) {
      fail(ErrorClass::rank, "remote_leader is {}, which is a member of the local group", remote_leader);
    }
    return OobChannel::within(*peers, remote_leader, tag, Traffic::tagged_setup);
  });
}

Ref<Communicator> intercommunicator_from_groups(Group& local, int leader, const Group* remote, int remote_leader,
                                                std::string_view tag, const Info* hints, ErrorHandler& handler) {
  if (local.rank() == kUndefined) return nullptr;
  check_leader("local_leader", leader, local);
  const Ref<Communicator> ours = create_from_group(local, tag, nullptr, handler);
  Ref<Communicator> inter = create_intercommunicator(*ours, leader, [&] {
    check_leader("remote_leader", remote_leader, *remote);
    await_process(remote->member(remote_leader));
    return OobChannel::bootstrap(remote->member(remote_leader), tag);
  });
  adopt_hints(*inter, hints);
  return inter;
}

}  // namespace tessera::mpi
