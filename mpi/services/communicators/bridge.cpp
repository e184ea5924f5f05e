#include "mpi/services/communicators/bridge.hpp"

#include <optional>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/foreign_peers.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/services/collectives/values.hpp"
#include "mpi/services/communicators/circle.hpp"
#include "mpi/services/communicators/construction.hpp"
#include "mpi/services/communicators/properties.hpp"
#include "mpi/services/communicators/roster.hpp"

namespace tessera::mpi {
namespace {

void check_disjoint(const Group& local, const Roster& remote) {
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

std::string led_by(Communicator& comm, int leader, const std::function<std::string()>& work) {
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

Ref<Communicator> bridge(Communicator& local, int leader, const std::function<Line()>& reach_other_leader) {
  const ContextId context = take_context_block();
  Roster ours{local.group().members()};
  Circle(require_intra(local)).share(context, ours.contexts).wait();

  std::optional<Line> line;
  const auto trade_rosters = [&] {
    if (!line) line = reach_other_leader();
    return line->trade(ours.encode());
  };
  Roster theirs = Roster::decode(led_by(local, leader, trade_rosters));
  check_disjoint(local.group(), theirs);
  // Only now do the members know whether they must open themselves to other jobs.
  if (!ours.is_within_own_job() || !theirs.is_within_own_job()) {
    allgather_texts(local, public_address(), ours.cards).wait();
    theirs = Roster::decode(led_by(local, leader, trade_rosters));
    theirs.learn_addresses();
  }

  auto inter = make_ref<Communicator>(local.group(), Group::of(theirs.members, local.group().session()), context);
  inter->inherit_error_handler(local);
  inter->connect(ours.contexts, theirs.contexts);
  return inter;
}

Ref<Communicator> bridge_over(Communicator& local, int leader, const Communicator* peers, int remote_leader, int tag) {
  return bridge(local, leader, [&] {
    check_leader("remote_leader", remote_leader, peers->remote_group());
    if (local.group().find(peers->remote_group().member(remote_leader)) != kUndefined) {
      fail(ErrorClass::rank, "remote_leader is {}, which is a member of the local group", remote_leader);
    }
    return Line::within(*peers, remote_leader, tag, Traffic::tagged_setup);
  });
}

Ref<Communicator> bridge_groups(Group& local, int leader, const Group* remote, int remote_leader, std::string_view tag,
                                const Info* hints, ErrorHandler& handler) {
  if (local.rank() == kUndefined) return nullptr;
  check_leader("local_leader", leader, local);
  const Ref<Communicator> ours = create_from_group(local, tag, nullptr, handler);
  Ref<Communicator> inter = bridge(*ours, leader, [&] {
    check_leader("remote_leader", remote_leader, *remote);
    await_process(remote->member(remote_leader));
    return Line::bootstrap(remote->member(remote_leader), tag);
  });
  adopt_hints(*inter, hints);
  return inter;
}

}  // namespace tessera::mpi
