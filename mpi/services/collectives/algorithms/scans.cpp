#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/scratch.hpp"

namespace tessera::mpi::coll {
namespace {

// An inclusive scan of the outputs of the ranks from `first` on.
Task scan_outputs(const Team& team, const Reduction& reduction, int first) {
  Scratch spare;
  void* const earlier = spare.reserve(*reduction.type, reduction.count);
  PendingMessages messages;
  for (int distance = 1; distance < team.size() - first; distance *= 2) {
    const bool receives = team.rank() - distance >= first;
    if (receives) messages.add(team.receive(team.rank() - distance, reduction.buffer(earlier)));
    if (team.rank() + distance < team.size()) {
      messages.add(team.send(team.rank() + distance, reduction.buffer(reduction.output)));
    }
    co_await messages.finish();
    if (receives) reduction.combine(earlier, reduction.output, reduction.output, reduction.all());
  }
}

}  // namespace

Task recursive_doubling_scan(Team team, Reduction reduction) {
  reduction.copy_input();
  co_await scan_outputs(team, reduction, 0);
}

// Each rank passes its input to the next, which leaves an inclusive scan among all but the first.
Task recursive_doubling_exscan(Team team, Reduction reduction) {
  Scratch saved;
  Buffer input = reduction.buffer(reduction.input);
  if (reduction.input == reduction.output) {
    saved.reserve(input.bytes);
    copy(input, saved.part(0, input.bytes));
    input = saved.part(0, input.bytes);
  }
  PendingMessages messages;
  if (team.rank() > 0) messages.add(team.receive(team.rank() - 1, reduction.buffer(reduction.output)));
  if (team.rank() + 1 < team.size()) messages.add(team.send(team.rank() + 1, input));
  co_await messages.finish();
  if (team.rank() > 0) co_await scan_outputs(team, reduction, 1);
}

}  // namespace tessera::mpi::coll
