// Barrier, allgather, alltoall and the exchange with neighbours.
#include <algorithm>

#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/scratch.hpp"

namespace tessera::mpi::coll {

Task dissemination_barrier(Team team) {
  for (int distance = 1; distance < team.size(); distance *= 2) {
    co_await exchange(team, team.ahead(distance), Buffer(), team.ahead(-distance), Buffer());
  }
}

Task ring_allgather(Team team, Data mine, Blocks all) {
  for (int step = 0; step + 1 < team.size(); ++step) {
    const Buffer outgoing = step == 0 && mine.is_present() ? Buffer(mine) : all[team.ahead(-step)];
    co_await exchange(team, team.ahead(1), outgoing, team.ahead(-1), all[team.ahead(-step - 1)]);
  }
  if (mine.is_present()) deliver(mine, all[team.rank()]);
}

// A rank holds the blocks from its own onwards, and doubles their number in each round.
Task bruck_allgather(Team team, Data mine, Blocks all) {
  if (mine.is_present()) deliver(mine, all[team.rank()]);
  PooledVector<std::size_t> starts(team.size() + 1);
  for (int i = 0; i < team.size(); ++i) starts[i + 1] = starts[i] + all[team.ahead(i)].bytes;
  const Scratch rotated(starts.back());
  const auto blocks = [&](int first, int count) { return rotated.part(starts[first], starts[first + count]); };

  copy(all[team.rank()], blocks(0, 1));
  for (int held = 1; held < team.size(); held *= 2) {
    const int count = std::min(held, team.size() - held);
    co_await exchange(team, team.ahead(-held), blocks(0, count), team.ahead(held), blocks(held, count));
  }
  for (int i = 1; i < team.size(); ++i) copy(blocks(i, 1), all[team.ahead(i)]);
}

// Both ends know that a block is empty, so it needs no message.
Task linear_exchange(const Team& team, int first_step, int places, const Blocks& outgoing, const Blocks& incoming) {
  PendingMessages messages;
  for (int first = first_step; first < places; first += kPeersAtOnce) {
    const int end = std::min(first + kPeersAtOnce, places);
    for (int step = first; step < end; ++step) {
      const int from = (team.rank() - step + places) % places;
      if (from < team.size() && incoming[from].bytes > 0) messages.add(team.receive(from, incoming[from]));
    }
    for (int step = first; step < end; ++step) {
      const int to = (team.rank() + step) % places;
      if (to < team.size() && outgoing[to].bytes > 0) messages.add(team.send(to, outgoing[to]));
    }
    co_await messages.finish();
  }
}

Task linear_alltoall(Team team, Blocks outgoing, Blocks incoming) {
  co_await linear_exchange(team, 1, team.size(), outgoing, incoming);
  deliver(outgoing[team.rank()], incoming[team.rank()]);
}

// In each step, the two ranks that add up to it swap their blocks.
Task pairwise_alltoall(Team team, Blocks in_place) {
  for (int step = 0; step < team.size(); ++step) {
    const int partner = (step - team.rank() + team.size()) % team.size();
    const Buffer block = in_place[partner];
    if (partner == team.rank() || block.bytes == 0) continue;
    const Scratch saved(block.bytes);
    copy(block, saved.part(0, block.bytes));
    co_await exchange(team, partner, saved.part(0, block.bytes), partner, block);
  }
}

// A block that must go d places ahead is passed on in each round whose bit is set in d.
Task bruck_alltoall(Team team, Blocks outgoing, Blocks incoming) {
  const int size = team.size();
  const std::size_t each = incoming[0].bytes;
  const Scratch by_distance(each * size);
  const Scratch sent(each * (size / 2));
  const Scratch received(each * (size / 2));
  const auto block = [each](const Scratch& blocks, int index) { return blocks.part(each * index, each * (index + 1)); };

  for (int distance = 0; distance < size; ++distance) {
    deliver(outgoing[team.ahead(distance)], block(by_distance, distance));
  }
  for (int bit = 1; bit < size; bit *= 2) {
    int count = 0;
    for (int distance = bit; distance < size; distance = (distance + 1) | bit) {
      copy(block(by_distance, distance), block(sent, count++));
    }
    co_await exchange(team, team.ahead(bit), sent.part(0, each * count), team.ahead(-bit),
                      received.part(0, each * count));
    count = 0;
    for (int distance = bit; distance < size; distance = (distance + 1) | bit) {
      copy(block(received, count++), block(by_distance, distance));
    }
  }
  for (int distance = 0; distance < size; ++distance) {
    copy(block(by_distance, distance), incoming[team.ahead(-distance)]);
  }
}

// On a periodic grid the same rank may be both neighbours in a dimension. What it sent downwards, and so first, is
// what comes from above.
Task neighbour_exchange(Team team, const Topology& topology, Blocks outgoing, Blocks incoming) {
  const int flip = topology.kind == TopologyKind::cartesian ? 1 : 0;
  PendingMessages messages;
  for (int i = 0; i < static_cast<int>(topology.sources.size()); ++i) {
    const int source = topology.sources[i ^ flip];
    if (source != kProcNull) messages.add(team.receive(source, incoming[i ^ flip]));
  }
  for (int i = 0; i < static_cast<int>(topology.destinations.size()); ++i) {
    if (topology.destinations[i] != kProcNull) messages.add(team.send(topology.destinations[i], outgoing[i]));
  }
  co_await messages.finish();
}

}  // namespace tessera::mpi::coll
