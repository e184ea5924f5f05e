// Broadcast, scatter and gather.
#include <algorithm>
#include <bit>

#include "mpi/base/error.hpp"
#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/scratch.hpp"

namespace tessera::mpi::coll {
namespace {

// A rank's place in a binomial tree. Places count on from the root, and a subtree is a run of places.
struct Tree {
  Tree(const Team& team, int root)
      : size(team.size()),
        place(team.ahead(-root)),
        reach(place == 0 ? static_cast<int>(std::bit_ceil(static_cast<unsigned>(size))) : place & -place) {}

  bool is_root() const { return place == 0; }
  // The children lie 1, 2, 4 and so on places ahead. This is the distance of the last, or 0.
  int farthest_child() const { return static_cast<int>(std::bit_floor(static_cast<unsigned>(below(reach) - 1))); }
  // How many places exist from this one up to that distance.
  int below(int distance) const { return std::min(distance, size - place); }

  int size;
  int place;
  int reach;  // the distance back to the parent
};

// The bytes of a broadcast, cut evenly into a piece for each place.
struct Pieces {
  Buffer between(int first, int last) const { return {whole.base + start(first), start(last) - start(first)}; }
  std::size_t start(int place) const {
    const auto index = static_cast<std::size_t>(place);
    const auto places = static_cast<std::size_t>(count);
    return whole.bytes / places * index + whole.bytes % places * index / places;
  }

  Buffer whole;
  int count;
};

Task scatter_pieces(const Team& team, Tree tree, Pieces pieces) {
  const auto subtree = [&](int from, int to) { return pieces.between(tree.place + from, tree.place + tree.below(to)); };
  if (!tree.is_root()) co_await team.receive(team.ahead(-tree.reach), subtree(0, tree.reach));
  for (int child = tree.farthest_child(); child > 0; child /= 2) {
    co_await team.send(team.ahead(child), subtree(child, 2 * child));
  }
}

// Each round doubles the run of pieces that a rank holds. A run that wraps round is two messages.
Task spread_pieces(const Team& team, Tree tree, Pieces pieces) {
  PendingMessages messages;
  for (int held = 1; held < tree.size; held *= 2) {
    const auto move_run = [&](int first, auto start) {
      const int end = first + std::min(held, tree.size - held);
      messages.add(start(pieces.between(first, std::min(end, tree.size))));
      if (end > tree.size) messages.add(start(pieces.between(0, end - tree.size)));
    };
    if (!tree.is_root()) {
      move_run((tree.place + held) % tree.size, [&](const Buffer& run) { return team.receive(team.ahead(held), run); });
    }
    if (tree.place != held) move_run(tree.place, [&](const Buffer& run) { return team.send(team.ahead(-held), run); });
    co_await messages.finish();
  }
}

}  // namespace

// A rank that was sent the wrong amount still serves its children, so that they fail too and do not wait for ever.
Task binomial_bcast(Team team, Data data, int root) {
  const Tree tree(team, root);
  PendingMessages messages;
  std::size_t received = data.bytes;
  if (!tree.is_root()) {
    PendingMessage arrival = team.receive(team.ahead(-tree.reach), data);
    co_await arrival.request().settled();
    throw_if_loss(arrival.request().failure());
    received = arrival.request().has_failed() ? 0 : arrival.request().status.bytes;
    messages.add(std::move(arrival));
  }
  const Buffer passed_on{data.base, received, data.layout};
  for (int child = tree.farthest_child(); child > 0; child /= 2) messages.add(team.send(team.ahead(child), passed_on));
  co_await messages.finish();
  if (received < data.bytes) {
    fail(ErrorClass::other, "this rank expected a broadcast of {} bytes, but {} came", data.bytes, received);
  }
}

Task scatter_allgather_bcast(Team team, Data data, int root) {
  const Tree tree(team, root);
  Scratch packed;
  const Pieces pieces{{data.is_contiguous() ? data.base : packed.reserve(data.bytes), data.bytes}, team.size()};
  if (!data.is_contiguous() && tree.is_root()) copy(data, pieces.whole);
  co_await scatter_pieces(team, tree, pieces);
  co_await spread_pieces(team, tree, pieces);
  if (!data.is_contiguous() && !tree.is_root()) copy(pieces.whole, data);
}

Task linear_gather(Team team, Data mine, Blocks all, int root) {
  if (team.rank() != root) {
    co_await team.send(root, mine);
    co_return;
  }
  PendingMessages messages;
  for (int step = 1; step < team.size(); ++step) messages.add(team.receive(team.ahead(step), all[team.ahead(step)]));
  co_await messages.finish();
  if (mine.is_present()) deliver(mine, all[root]);
}

Task linear_scatter(Team team, Blocks all, Data mine, int root) {
  if (team.rank() != root) {
    co_await team.receive(root, mine);
    co_return;
  }
  PendingMessages messages;
  for (int step = 1; step < team.size(); ++step) messages.add(team.send(team.ahead(step), all[team.ahead(step)]));
  co_await messages.finish();
  if (mine.is_present()) deliver(all[root], mine);
}

Task binomial_gather(Team team, Data mine, Blocks all, int root) {
  const Tree tree(team, root);
  const std::size_t each = tree.is_root() ? all[root].bytes : mine.bytes;
  const Scratch subtree(each * tree.below(tree.reach));
  const auto blocks = [&](int from, int to) { return subtree.part(each * from, each * tree.below(to)); };
  PendingMessages messages;
  for (int child = tree.farthest_child(); child > 0; child /= 2) {
    messages.add(team.receive(team.ahead(child), blocks(child, 2 * child)));
  }
  co_await messages.finish();
  if (tree.is_root()) {
    for (int place = 1; place < tree.size; ++place) copy(blocks(place, place + 1), all[team.ahead(place)]);
    if (mine.is_present()) deliver(mine, all[root]);
  } else {
    copy(mine, blocks(0, 1));
    co_await team.send(team.ahead(-tree.reach), blocks(0, tree.reach));
  }
}

Task binomial_scatter(Team team, Blocks all, Data mine, int root) {
  const Tree tree(team, root);
  const std::size_t each = tree.is_root() ? all[root].bytes : mine.bytes;
  const Scratch subtree(each * tree.below(tree.reach));
  const auto blocks = [&](int from, int to) { return subtree.part(each * from, each * tree.below(to)); };
  if (tree.is_root()) {
    for (int place = 1; place < tree.size; ++place) copy(all[team.ahead(place)], blocks(place, place + 1));
  } else {
    co_await team.receive(team.ahead(-tree.reach), blocks(0, tree.reach));
  }
  PendingMessages messages;
  for (int child = tree.farthest_child(); child > 0; child /= 2) {
    messages.add(team.send(team.ahead(child), blocks(child, 2 * child)));
  }
  co_await messages.finish();
  if (mine.is_present()) deliver(tree.is_root() ? all[root] : blocks(0, 1), mine);
}

}  // namespace tessera::mpi::coll
