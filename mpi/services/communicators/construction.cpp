#include "mpi/services/communicators/construction.hpp"

#include <algorithm>

#include "mpi/base/error.hpp"
#include "mpi/engine/job/runtime.hpp"
#include "mpi/services/communicators/bootstrap_group.hpp"
#include "mpi/services/communicators/properties.hpp"

namespace tessera::mpi {
namespace {

// What each process tells the others in a split or a merge.
struct Choice {
  int color;
  int key;
  ContextId context;
};

struct Selection {
  std::vector<ProcessName> members;
  std::vector<ContextId> contexts;

  void add(const Group& group, std::span<const Choice> choices, int color) {
    std::vector<int> ranks;
    for (int rank = 0; rank < group.size(); ++rank) {
      if (choices[rank].color == color) ranks.push_back(rank);
    }
    std::stable_sort(ranks.begin(), ranks.end(), [&](int a, int b) { return choices[a].key < choices[b].key; });
    for (const int rank : ranks) {
      members.push_back(group.member(rank));
      contexts.push_back(choices[rank].context);
    }
  }
};

Ref<Communicator> derive_from(const Communicator& parent, Ref<Group> group, Ref<Group> remote, ContextId context) {
  auto comm = make_ref<Communicator>(std::move(group), std::move(remote), context);
  comm->inherit_error_handler(parent);
  return comm;
}

Ref<Communicator> with_same_groups(const Communicator& comm) {
  return derive_from(comm, comm.group(), comm.is_inter() ? &comm.remote_group() : nullptr, take_context_block());
}

Task exchange_contexts(BootstrapGroup bootstrap, Ref<Communicator> comm) {
  std::vector<ContextId> contexts;
  co_await bootstrap.allgather(comm->context(), contexts);
  comm->connect(bootstrap.local_part(contexts), bootstrap.remote_part(contexts));
}

// For a part of a communicator, or for processes that share none. The engine does not know that their messages count
// on every member, as it does for a communicator's own.
void exchange_contexts_unless_lost(BootstrapGroup bootstrap, const Ref<Communicator>& comm) {
  const Envelope all_members = comm->from(kAnySource, 0, Traffic::setup);
  const Ref<Request> exchange = exchange_contexts(std::move(bootstrap), comm).request();
  wait_until([&] { return exchange->is_complete() || protocol_state().failure_of(all_members); }, {},
             {.request = exchange.get()});
  if (!exchange->is_complete()) std::rethrow_exception(protocol_state().failure_of(all_members));
  exchange->throw_if_failed();
}

void check_subgroup(const Communicator& comm, const Group& group) {
  for (int rank = 0; rank < group.size(); ++rank) {
    if (comm.group().find(group.member(rank)) == kUndefined) {
      fail(ErrorClass::group, "rank {} of the group is not in the communicator", rank);
    }
  }
}

// Opening a session is local, so they may not have started MPI yet.
void await_members(const Group& group) {
  if (group.size() == job().size && group.is_within_own_job()) return await_job();
  std::ranges::for_each(group.members(), await_process);
}

}  // namespace

PendingDuplicate start_duplicate(Communicator& comm, const Info* hints) {
  const Ref<Communicator> copy = with_same_groups(comm);
  copy->topology = comm.topology;
  adopt_hints(*copy, hints);
  const Ref<Request> request = exchange_contexts(BootstrapGroup(comm), copy).request();
  request->owner = Ref<Object>(comm);
  try {
    comm.attributes.copy_to(copy->attributes);
  } catch (...) {
    detach(request);  // The others, whose callbacks may succeed, still need this process's part.
    throw;
  }
  return {copy, request};
}

Ref<Communicator> duplicate(Communicator& comm, const Info* hints) {
  const PendingDuplicate pending = start_duplicate(comm, hints);
  pending.request->wait();
  return pending.comm;
}

Ref<Communicator> private_duplicate(Communicator& comm) {
  Ref<Communicator> copy = with_same_groups(comm);
  exchange_contexts(BootstrapGroup(comm), copy).wait();
  return copy;
}

Ref<Communicator> split_by_color(Communicator& comm, std::optional<int> color, int key) {
  if (color && *color < 0) fail(ErrorClass::arg, "color is {}, and must be MPI_UNDEFINED or not negative", *color);
  const BootstrapGroup bootstrap(comm);
  const Choice mine{color.value_or(kUndefined), key, color ? take_context_block() : kWorldContext};
  std::vector<Choice> choices;
  bootstrap.allgather(mine, choices).wait();
  for (const Choice& choice : choices) check_context(choice.context);
  if (!color) return nullptr;

  Session* session = comm.group().session();
  Selection local;
  local.add(comm.group(), bootstrap.local_part(choices), *color);
  Selection remote;
  if (comm.is_inter()) {
    remote.add(comm.remote_group(), bootstrap.remote_part(choices), *color);
    if (remote.members.empty()) return nullptr;
  }
  Ref<Communicator> part = derive_from(comm, Group::of(local.members, session),
                                       comm.is_inter() ? Group::of(remote.members, session) : nullptr, mine.context);
  part->connect(local.contexts, comm.is_inter() ? remote.contexts : local.contexts);
  return part;
}

Ref<Communicator> create(Communicator& comm, const Group& group) {
  check_subgroup(comm, group);
  if (group.rank() == kUndefined) return split_by_color(comm, std::nullopt, 0);
  // In an intracommunicator, processes may name different groups, as long as those are disjoint.
  return split_by_color(comm, comm.is_inter() ? 0 : comm.group().find(group.member(0)), group.rank());
}

Ref<Communicator> create_among(Communicator& comm, Group& group, int tag) {
  require_intra(comm);
  check_subgroup(comm, group);
  if (group.rank() == kUndefined) return nullptr;
  Ref<Communicator> made = derive_from(comm, group, nullptr, take_context_block());
  exchange_contexts_unless_lost(BootstrapGroup(comm, group, tag), made);
  return made;
}

Ref<Communicator> create_from_group(Group& group, std::string_view tag, const Info* hints, ErrorHandler& handler) {
  if (group.rank() == kUndefined) return nullptr;
  await_members(group);
  auto made = make_ref<Communicator>(group, nullptr, take_context_block());
  made->set_error_handler(handler);
  adopt_hints(*made, hints);
  exchange_contexts_unless_lost(BootstrapGroup(group, tag), made);
  return made;
}

Ref<Communicator> merge(Communicator& inter, bool high) {
  require_inter(inter);
  const BootstrapGroup bootstrap(inter);
  const Choice mine{high ? 1 : 0, 0, take_context_block()};
  std::vector<Choice> choices;
  bootstrap.allgather(mine, choices).wait();

  const std::span<const Choice> ours = bootstrap.local_part(choices);
  const std::span<const Choice> theirs = bootstrap.remote_part(choices);
  if (std::any_of(ours.begin(), ours.end(), [&](const Choice& choice) { return choice.color != mine.color; })) {
    fail(ErrorClass::arg, "the processes of one group give different values for high");
  }
  const int their_color = theirs.front().color;
  const bool we_lead = mine.color == their_color ? bootstrap.is_local_group_first() : !high;
  Selection all;
  if (we_lead) all.add(inter.group(), ours, mine.color);
  all.add(inter.remote_group(), theirs, their_color);
  if (!we_lead) all.add(inter.group(), ours, mine.color);

  Ref<Communicator> merged = derive_from(inter, Group::of(all.members, inter.group().session()), nullptr, mine.context);
  merged->connect(all.contexts, all.contexts);
  return merged;
}

}  // namespace tessera::mpi
