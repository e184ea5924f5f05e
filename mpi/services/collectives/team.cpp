#include "mpi/services/collectives/team.hpp"

#include "mpi/base/error.hpp"

namespace tessera::mpi::coll {

Team Team::part(Part which, std::span<const int> members, int rank) const {
  Team team = *this;
  team.part_ = which;
  team.members_ = members.data();
  team.rank_ = rank;
  team.size_ = static_cast<int>(members.size());
  return team;
}

Team Team::node() const {
  return part(Part::node, nodes().ranks_of(nodes().node_of(rank_)), nodes().place_in_node(rank_));
}

Team Team::leaders() const { return part(Part::leaders, nodes().leaders(), nodes().node_of(rank_)); }

Task PendingMessages::finish() {
  const PooledVector<PendingMessage> pending = std::exchange(pending_, {});
  for (const PendingMessage& message : pending) co_await message.request().settled();
  for (const PendingMessage& message : pending) message.request().throw_if_failed();
}

Task exchange(const Team& team, int to, Buffer outgoing, int from, Buffer incoming) {
  const PendingMessage arrival = team.receive(from, incoming);
  const PendingMessage departure = team.send(to, outgoing);
  co_await departure.request().settled();
  co_await arrival;
  departure.request().throw_if_failed();
}

void throw_if_loss(const std::exception_ptr& failure) {
  try {
    if (failure) std::rethrow_exception(failure);
  } catch (const Error& error) {
    if (error.error_class() == ErrorClass::proc_aborted) throw;
  }
}

Task finished() { co_return; }

void deliver(const Buffer& from, const Buffer& to) {
  if (from.bytes > to.bytes) {
    fail(ErrorClass::truncate, "this rank sends itself {} bytes, but has room for only {}", from.bytes, to.bytes);
  }
  copy(from, to);
}

}  // namespace tessera::mpi::coll
