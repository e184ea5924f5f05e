// In a slot, elements lie as they do in the user's memory, so offsets and sizes here count extents and not packed
// bytes.
#include <algorithm>
#include <bit>

#include "mpi/services/collectives/algorithms/reduction_tree.hpp"
#include "mpi/services/collectives/scratch.hpp"
#include "mpi/services/collectives/shm/pipeline.hpp"
#include "mpi/services/collectives/shm/shm.hpp"

namespace tessera::mpi::coll::shm {
namespace {

constexpr int kEveryRank = -1;

// Past this many bytes for one rank to read, sharing the work is worth a second step.
constexpr std::size_t kMostReadAlone = std::size_t{16} << 10;
// A longer result is not in the cache. Copying it there from a slice is then faster than reducing into it.
constexpr std::size_t kLargestCachedResult = std::size_t{1536} << 10;

class Reducer {
 public:
  Reducer(const ShmBuffer& buffer, const Reduction& reduction)
      : buffer_(buffer),
        reduction_(reduction),
        type_(*reduction.type),
        extent_(static_cast<std::size_t>(type_.extent())),
        is_dense_(type_.size() == type_.extent() && type_.is_contiguous(2)) {}

  std::size_t extent() const { return extent_; }
  std::size_t total() const { return static_cast<std::size_t>(reduction_.count) * extent_; }
  const std::byte* input(std::size_t offset) const {
    return displace(reduction_.input, static_cast<std::int64_t>(offset));
  }
  std::byte* output(std::size_t offset) const { return displace(reduction_.output, static_cast<std::int64_t>(offset)); }

  void move(const std::byte* from, std::byte* to, std::size_t bytes) const {
    if (is_dense_) return copy_bytes(to, from, bytes);
    copy(type_.buffer(from, count_in(bytes)), type_.buffer(to, count_in(bytes)));
  }

  void copy_in(const std::byte* from, std::byte* slot, std::size_t bytes, CacheOwner holder) const {
    if (is_dense_) return Buffer::contiguous(from, bytes).copy_in(0, slot, bytes, holder);
    move(from, slot, bytes);
  }

  // Combines `operand(rank)` of all ranks. `out` may be one of them.
  template <class Operand>
  void fold(const Operand& operand, std::byte* out, std::size_t bytes) const {
    if (buffer_.size() == 2) return combine(operand(0), operand(1), out, count_in(bytes));
    const ReductionTree tree(buffer_.size());
    const std::size_t stride = (bytes + ShmBuffer::kLineBytes - 1) / ShmBuffer::kLineBytes * ShmBuffer::kLineBytes;
    const Scratch memory(stride * (std::bit_width(static_cast<unsigned>(tree.leaves())) + 1));
    Tree<Operand>{*this, tree, operand, count_in(bytes), stride}.fold(0, tree.leaves(), out, memory.data());
  }

 private:
  template <class Operand>
  struct Tree {
    // Returns where the result of those leaves is: at `out`, unless they hold one rank.
    const std::byte* fold(int first, int leaves, std::byte* out, std::byte* spare) const {
      if (leaves == 1) {
        const int rank = tree.first_rank_of(first);
        if (!tree.is_paired(rank)) return operand(rank);
        reducer.combine(operand(rank), operand(rank + 1), out, count);
        return out;
      }
      // Below the top, `out` is the slot just before `spare`, and so can hold the right operand.
      const bool is_top = leaves == tree.leaves();
      std::byte* const rest = is_top ? spare + stride : spare;
      const std::byte* const right = fold(first + leaves / 2, leaves / 2, is_top ? spare : out, rest);
      const std::byte* const left = fold(first, leaves / 2, rest, rest + stride);
      reducer.combine(left, right, out, count);
      return out;
    }

    const Reducer& reducer;
    const ReductionTree& tree;
    const Operand& operand;
    std::int64_t count;
    std::size_t stride;
  };

  std::int64_t count_in(std::size_t bytes) const {
    return bytes == total() ? reduction_.count : static_cast<std::int64_t>(bytes / extent_);
  }
  void combine(const std::byte* left, const std::byte* right, std::byte* out, std::int64_t count) const {
    reduction_.operation->reduce(left, right, out, count, type_);
  }

  const ShmBuffer& buffer_;
  const Reduction& reduction_;
  const Datatype& type_;
  std::size_t extent_;
  bool is_dense_;
};

// Whoever wants the result reads every operand.
void reduce_whole(ShmBuffer& buffer, const Reducer& reducer, int root) {
  const Pipeline pipeline(buffer, root == kEveryRank ? Flow::all_to_all : towards_root(buffer), reducer.total(), 1,
                          reducer.extent());
  const auto write = [&](const Chunk& chunk, std::byte* slot) {
    reducer.copy_in(reducer.input(chunk.offset), slot, chunk.bytes, chunk.holder);
  };
  const auto read = [&](const Chunk& chunk) {
    const auto operand = [&](int rank) -> const std::byte* {
      return rank == buffer.rank() ? reducer.input(chunk.offset) : pipeline.segment(chunk, rank);
    };
    reducer.fold(operand, reducer.output(chunk.offset), chunk.bytes);
  };
  if (root == kEveryRank) return pipeline.write_and_read(write, read);
  if (root == buffer.rank()) return pipeline.only_read(read);
  pipeline.only_write(write);
}

// Each rank reduces one slice of each stretch of the vector. A slot has a segment for every slice. A result overwrites
// the next rank's operand, whose cache lines the reducer has just fetched, and its next flag says that it is there.
void reduce_in_slices(ShmBuffer& buffer, const Reducer& reducer, int root) {
  const int me = buffer.rank();
  const auto ranks = static_cast<std::size_t>(buffer.size());
  const std::size_t total = reducer.total();
  const std::size_t even_slice = (total / reducer.extent() + ranks - 1) / ranks * reducer.extent();
  Pipeline pipeline(buffer, Flow::other, even_slice, buffer.size(), reducer.extent());
  pipeline.announce(total);
  const std::size_t stretches = pipeline.steps();
  buffer.take_steps(1);

  // All slots are laid out like the first, and the last stretch may fill only some segments. An empty step follows it.
  const Chunk first = pipeline.chunk(0);
  const auto chunk = [&](std::size_t stretch) {
    return Chunk{first.step + stretch, 0, stretch < stretches ? first.bytes : 0, ranks};
  };
  const auto start = [&](std::size_t stretch, int rank) {
    return std::min((stretch * ranks + rank) * first.bytes, total);
  };
  const auto length = [&](std::size_t stretch, int rank) { return start(stretch, rank + 1) - start(stretch, rank); };
  const auto result = [&](std::size_t stretch, int rank) {
    return pipeline.segment(chunk(stretch), rank + 1 == buffer.size() ? 0 : rank + 1, rank);
  };

  const bool wants_result = root == kEveryRank || root == me;
  const auto reduce_own_slice = [&](std::size_t stretch) {
    const auto operand = [&](int rank) -> const std::byte* {
      return rank == me ? reducer.input(start(stretch, me)) : pipeline.segment(chunk(stretch), rank, me);
    };
    reducer.fold(operand, result(stretch, me), length(stretch, me));
    // Copy it now, before the next reader takes its cache lines.
    if (wants_result) reducer.move(result(stretch, me), reducer.output(start(stretch, me)), length(stretch, me));
  };
  const auto collect = [&](std::size_t stretch) {
    for (int rank = 0; wants_result && rank < buffer.size(); ++rank) {
      if (rank == me) continue;
      buffer.await_flag(rank, chunk(stretch + 1).step);
      reducer.move(result(stretch, rank), reducer.output(start(stretch, rank)), length(stretch, rank));
    }
    buffer.finish(chunk(stretch).step);
  };

  for (std::size_t stretch = 0; stretch <= stretches; ++stretch) {
    pipeline.publish(chunk(stretch), [&](const Chunk& published, std::byte* slot) {
      for (int rank = 0; rank < buffer.size(); ++rank) {
        if (rank == me) continue;
        reducer.copy_in(reducer.input(start(stretch, rank)), slot + rank * first.bytes, length(stretch, rank),
                        published.holder);
      }
      if (stretch >= 1) reduce_own_slice(stretch - 1);
    });
    if (stretch >= 2) collect(stretch - 2);
  }
  collect(stretches - 1);
  buffer.finish(chunk(stretches).step);
}

void reduce_for(ShmBuffer& buffer, const Reduction& reduction, int root) {
  const Reducer reducer(buffer, reduction);
  const bool is_little = reducer.total() * (buffer.size() - 1) <= kMostReadAlone;
  // Between two ranks, slices move no fewer bytes. They halve the work, which counts if it is the user's or long.
  const bool is_light = reduction.operation->is_predefined() && reducer.total() <= kLargestCachedResult;
  const bool is_simple_pair = buffer.size() == 2 && (root != kEveryRank || is_light);
  if (is_little || is_simple_pair) return reduce_whole(buffer, reducer, root);
  reduce_in_slices(buffer, reducer, root);
}

}  // namespace

void reduce(ShmBuffer& buffer, const Reduction& reduction, int root) { reduce_for(buffer, reduction, root); }

void allreduce(ShmBuffer& buffer, const Reduction& reduction) { reduce_for(buffer, reduction, kEveryRank); }

// In place, the result may overwrite a part of the rank's own share, so that passes through the buffer too.
void reduce_scatter(ShmBuffer& buffer, const Reduction& reduction, const Shares& shares) {
  const Reducer reducer(buffer, reduction);
  const int me = buffer.rank();
  const auto share = [&](int rank) {
    const Elements elements = shares.between(rank, rank + 1);
    return Buffer::contiguous(reducer.input(elements.first * reducer.extent()), elements.count * reducer.extent());
  };
  std::size_t longest = 0;
  for (int rank = 0; rank < buffer.size(); ++rank) longest = std::max(longest, share(rank).bytes);
  const bool is_in_place = reduction.input == reduction.output;

  const Pipeline pipeline(buffer, Flow::all_to_all, longest, buffer.size(), reducer.extent());
  const auto write = [&](const Chunk& chunk, std::byte* slot) {
    for (int rank = 0; rank < buffer.size(); ++rank) {
      if (rank == me && !is_in_place) continue;
      reducer.copy_in(share(rank).base + chunk.offset, slot + rank * chunk.bytes, chunk.bytes_of(share(rank)),
                      chunk.holder);
    }
  };
  pipeline.write_and_read(write, [&](const Chunk& chunk) {
    const auto operand = [&](int rank) -> const std::byte* {
      return rank == me && !is_in_place ? share(me).base + chunk.offset : pipeline.segment(chunk, rank, me);
    };
    reducer.fold(operand, reducer.output(chunk.offset), chunk.bytes_of(share(me)));
  });
}

}  // namespace tessera::mpi::coll::shm
