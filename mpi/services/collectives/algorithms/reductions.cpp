#include "mpi/services/collectives/algorithms/algorithms.hpp"
#include "mpi/services/collectives/algorithms/reduction_tree.hpp"
#include "mpi/services/collectives/scratch.hpp"

namespace tessera::mpi::coll {
namespace {

// One rank's running result. It is the input until the first operand has come, so that the input is never copied.
class Partial {
 public:
  // The result grows in the output if this rank has one, and otherwise in temporary memory.
  Partial(const Team& team, const Reduction& reduction, bool has_output)
      : team_(team), reduction_(reduction), current_(reduction.input), has_output_(has_output) {}

  Elements all() const { return reduction_.all(); }
  Buffer current(Elements elements) const { return reduction_.buffer(current_, elements); }

  // Where the next operand should be received, to be absorbed then.
  Buffer receive_buffer(Elements elements) {
    received_ = current_ != result() ? result() : spare_.reserve(*reduction_.type, reduction_.count);
    return reduction_.buffer(received_, elements);
  }

  void absorb(int sender, Elements elements) {
    const bool is_left = sender < team_.rank();
    reduction_.combine(is_left ? received_ : current_, is_left ? current_ : received_, result(), elements);
    current_ = result();
  }

  Task take_from(int sender) {
    co_await team_.receive(sender, receive_buffer(all()));
    absorb(sender, all());
  }

  Task exchange_with(int partner, Elements given, Elements kept) {
    co_await exchange(team_, partner, current(given), partner, receive_buffer(kept));
    absorb(partner, kept);
  }

  // The first round of every reduction. Afterwards only the ranks that hold a leaf go on.
  Task pair_off(const ReductionTree& tree) {
    if (tree.holds_leaf(team_.rank())) return take_from(team_.rank() ^ 1);
    return give_to(team_.rank() ^ 1);
  }

  Task give_to(int receiver) { co_await team_.send(receiver, current(all())); }

 private:
  void* result() { return has_output_ ? reduction_.output : own_.reserve(*reduction_.type, reduction_.count); }

  const Team& team_;
  const Reduction& reduction_;
  const void* current_;
  void* received_ = nullptr;
  bool has_output_;
  Scratch own_;
  Scratch spare_;
};

// Recursive halving cuts the vector into a piece for each leaf. Neighbours must combine first, so a leaf ends up with
// the piece whose number is its own with the bits reversed.
int piece_of(int leaf, int leaves) {
  int piece = 0;
  for (int bit = 1; bit < leaves; bit *= 2) piece = 2 * piece + ((leaf & bit) != 0 ? 1 : 0);
  return piece;
}

// What a leaf is left with after the round of that bit.
Elements held_after(int bit, int leaf, int leaves, const Shares& pieces) {
  const int width = leaves / (2 * bit);
  const int first = piece_of(leaf, leaves) / width * width;
  return pieces.between(first, first + width);
}

Task halve(Partial& partial, ReductionTree tree, int leaf, const Shares& pieces) {
  const int leaves = tree.leaves();
  for (int bit = 1; bit < leaves; bit *= 2) {
    co_await partial.exchange_with(tree.rank_on(leaf ^ bit), held_after(bit, leaf ^ bit, leaves, pieces),
                                   held_after(bit, leaf, leaves, pieces));
  }
}

Task share_with_pair(const Team& team, ReductionTree tree, Buffer result) {
  const int partner = team.rank() ^ 1;
  const PendingMessage message =
      tree.holds_leaf(team.rank()) ? team.send(partner, result) : team.receive(partner, result);
  co_await message;
}

}  // namespace

Task binomial_reduce(Team team, Reduction reduction, int root) {
  const ReductionTree tree(team.size(), root);
  Partial partial(team, reduction, team.rank() == root);
  if (tree.is_paired(team.rank())) co_await partial.pair_off(tree);
  if (!tree.holds_leaf(team.rank())) co_return;

  const int leaf = tree.leaf_of(team.rank());
  for (int bit = 1; bit < tree.leaves(); bit *= 2) {
    if (((leaf ^ tree.leaf_of(root)) & bit) != 0) {
      co_await partial.give_to(tree.rank_on(leaf ^ bit));
      co_return;
    }
    co_await partial.take_from(tree.rank_on(leaf ^ bit));
  }
}

Task rabenseifner_reduce(Team team, Reduction reduction, int root) {
  const ReductionTree tree(team.size(), root);
  Partial partial(team, reduction, team.rank() == root);
  if (tree.is_paired(team.rank())) co_await partial.pair_off(tree);
  if (!tree.holds_leaf(team.rank())) co_return;

  const int leaf = tree.leaf_of(team.rank());
  const int leaves = tree.leaves();
  const Shares pieces(reduction.count, leaves);
  co_await halve(partial, tree, leaf, pieces);
  for (int bit = leaves / 2; bit > 0; bit /= 2) {
    const int partner = tree.rank_on(leaf ^ bit);
    if (((leaf ^ tree.leaf_of(root)) & bit) != 0) {
      co_await team.send(partner, partial.current(held_after(bit, leaf, leaves, pieces)));
      co_return;
    }
    co_await team.receive(partner, partial.current(held_after(bit, leaf ^ bit, leaves, pieces)));
  }
}

Task recursive_doubling_allreduce(Team team, Reduction reduction) {
  const ReductionTree tree(team.size());
  Partial partial(team, reduction, true);
  if (tree.is_paired(team.rank())) co_await partial.pair_off(tree);
  if (tree.holds_leaf(team.rank())) {
    const int leaf = tree.leaf_of(team.rank());
    for (int bit = 1; bit < tree.leaves(); bit *= 2) {
      co_await partial.exchange_with(tree.rank_on(leaf ^ bit), partial.all(), partial.all());
    }
  }
  if (tree.is_paired(team.rank())) co_await share_with_pair(team, tree, reduction.buffer(reduction.output));
}

// A reduce-scatter by recursive halving, and then an allgather by recursive doubling.
Task rabenseifner_allreduce(Team team, Reduction reduction) {
  const ReductionTree tree(team.size());
  Partial partial(team, reduction, true);
  if (tree.is_paired(team.rank())) co_await partial.pair_off(tree);
  if (tree.holds_leaf(team.rank())) {
    const int leaf = tree.leaf_of(team.rank());
    const int leaves = tree.leaves();
    const Shares pieces(reduction.count, leaves);
    co_await halve(partial, tree, leaf, pieces);
    for (int bit = leaves / 2; bit > 0; bit /= 2) {
      const int partner = tree.rank_on(leaf ^ bit);
      co_await exchange(team, partner, partial.current(held_after(bit, leaf, leaves, pieces)), partner,
                        partial.current(held_after(bit, leaf ^ bit, leaves, pieces)));
    }
  }
  if (tree.is_paired(team.rank())) co_await share_with_pair(team, tree, reduction.buffer(reduction.output));
}

// The input is first put in the order in which halving distributes it.
Task recursive_halving_reduce_scatter(Team team, Reduction reduction, Shares shares) {
  const ReductionTree tree(team.size());
  const int leaves = tree.leaves();
  Scratch memory;
  Reduction reordered = reduction;
  reordered.output = memory.reserve(*reduction.type, reduction.count);
  if (leaves > 2) reordered.input = reordered.output;
  PooledVector<std::int64_t> counts;
  for (std::int64_t next = 0; static_cast<int>(counts.size()) < leaves; next += counts.back()) {
    const int owner = piece_of(static_cast<int>(counts.size()), leaves);
    const Elements owned = shares.between(tree.first_rank_of(owner), tree.first_rank_of(owner + 1));
    if (leaves > 2) {
      copy(reduction.buffer(reduction.input, owned), reduction.buffer(reordered.output, {next, owned.count}));
    }
    counts.push_back(owned.count);
  }
  const Shares pieces(counts);

  const int rank = team.rank();
  const Buffer result = reduction.type->buffer(reduction.output, shares.count(rank));
  Partial partial(team, reordered, true);
  if (tree.is_paired(rank)) co_await partial.pair_off(tree);
  if (!tree.holds_leaf(rank)) {
    co_await team.receive(rank - 1, result);
    co_return;
  }
  const int leaf = tree.leaf_of(rank);
  co_await halve(partial, tree, leaf, pieces);
  const Elements mine{pieces.first(piece_of(leaf, leaves)), shares.count(rank)};
  copy(partial.current(mine), result);
  if (tree.is_paired(rank)) {
    const Elements partners{mine.first + mine.count, shares.count(rank + 1)};
    co_await team.send(rank + 1, partial.current(partners));
  }
}

}  // namespace tessera::mpi::coll
