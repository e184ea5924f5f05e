// In a post, elements lie as they do in the user's memory, so offsets and sizes here count extents and not packed
// bytes.
#include <algorithm>
#include <bit>

#include "mpi/services/collectives/board_stream.hpp"
#include "mpi/services/collectives/bracket.hpp"
#include "mpi/services/collectives/on_board.hpp"
#include "mpi/services/collectives/scratch.hpp"

namespace tessera::mpi::coll::on_board {
namespace {

constexpr int kEveryRank = -1;

// Past this many bytes for one rank to read, sharing the work is worth a second step.
constexpr std::size_t kMostReadAlone = std::size_t{16} << 10;
// A longer result is not in the cache. Copying it there from a slice is then faster than reducing into it.
constexpr std::size_t kLargestCachedResult = std::size_t{1536} << 10;

class Reducer {
 public:
  Reducer(const Board& board, const Reduction& reduction)
      : board_(board),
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

  void copy_in(const std::byte* from, std::byte* post, std::size_t bytes, CacheOwner holder) const {
    if (is_dense_) return Buffer::contiguous(from, bytes).copy_in(0, post, bytes, holder);
    move(from, post, bytes);
  }

  // Combines `operand(rank)` of all ranks. `out` may be one of them.
  template <class Operand>
  void fold(const Operand& operand, std::byte* out, std::size_t bytes) const {
    if (board_.size() == 2) return combine(operand(0), operand(1), out, count_in(bytes));
    const Bracket bracket(board_.size());
    const std::size_t stride = (bytes + Board::kLineBytes - 1) / Board::kLineBytes * Board::kLineBytes;
    const Scratch memory(stride * (std::bit_width(static_cast<unsigned>(bracket.seats())) + 1));
    Tree<Operand>{*this, bracket, operand, count_in(bytes), stride}.fold(0, bracket.seats(), out, memory.data());
  }

 private:
  template <class Operand>
  struct Tree {
    // Returns where the result of those seats is: at `out`, unless they hold one rank.
    const std::byte* fold(int first, int seats, std::byte* out, std::byte* spare) const {
      if (seats == 1) {
        const int rank = bracket.first_rank_of(first);
        if (!bracket.is_paired(rank)) return operand(rank);
        reducer.combine(operand(rank), operand(rank + 1), out, count);
        return out;
      }
      // Below the top, `out` is the slot just before `spare`, and so can hold the right operand.
      const bool is_top = seats == bracket.seats();
      std::byte* const rest = is_top ? spare + stride : spare;
      const std::byte* const right = fold(first + seats / 2, seats / 2, is_top ? spare : out, rest);
      const std::byte* const left = fold(first, seats / 2, rest, rest + stride);
      reducer.combine(left, right, out, count);
      return out;
    }

    const Reducer& reducer;
    const Bracket& bracket;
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

  const Board& board_;
  const Reduction& reduction_;
  const Datatype& type_;
  std::size_t extent_;
  bool is_dense_;
};

// Whoever wants the result reads every operand.
void reduce_whole(Board& board, const Reducer& reducer, int root) {
  const Stream stream(board, root == kEveryRank ? Flow::all_to_all : towards_root(board), reducer.total(), 1,
                      reducer.extent());
  const auto write = [&](const Portion& portion, std::byte* post) {
    reducer.copy_in(reducer.input(portion.offset), post, portion.bytes, portion.holder);
  };
  const auto read = [&](const Portion& portion) {
    const auto operand = [&](int rank) -> const std::byte* {
      return rank == board.rank() ? reducer.input(portion.offset) : stream.lane(portion, rank);
    };
    reducer.fold(operand, reducer.output(portion.offset), portion.bytes);
  };
  if (root == kEveryRank) return stream.write_and_read(write, read);
  if (root == board.rank()) return stream.only_read(read);
  stream.only_write(write);
}

// Each rank reduces one slice of each stretch of the vector. A post has a lane for every slice. A result overwrites
// the next rank's operand, whose cache lines the reducer has just fetched, and its next post says that it is there.
void reduce_in_slices(Board& board, const Reducer& reducer, int root) {
  const int me = board.rank();
  const auto ranks = static_cast<std::size_t>(board.size());
  const std::size_t total = reducer.total();
  const std::size_t even_slice = (total / reducer.extent() + ranks - 1) / ranks * reducer.extent();
  Stream stream(board, Flow::other, even_slice, board.size(), reducer.extent());
  stream.announce(total);
  const std::size_t stretches = stream.steps();
  board.take_steps(1);

  // All posts are laid out like the first, and the last stretch may fill only some lanes. An empty post follows it.
  const Portion first = stream.portion(0);
  const auto portion = [&](std::size_t stretch) {
    return Portion{first.step + stretch, 0, stretch < stretches ? first.bytes : 0, ranks};
  };
  const auto start = [&](std::size_t stretch, int rank) {
    return std::min((stretch * ranks + rank) * first.bytes, total);
  };
  const auto length = [&](std::size_t stretch, int rank) { return start(stretch, rank + 1) - start(stretch, rank); };
  const auto result = [&](std::size_t stretch, int rank) {
    return stream.lane(portion(stretch), rank + 1 == board.size() ? 0 : rank + 1, rank);
  };

  const bool wants_result = root == kEveryRank || root == me;
  const auto reduce_own_slice = [&](std::size_t stretch) {
    const auto operand = [&](int rank) -> const std::byte* {
      return rank == me ? reducer.input(start(stretch, me)) : stream.lane(portion(stretch), rank, me);
    };
    reducer.fold(operand, result(stretch, me), length(stretch, me));
    // Now, since the next reader takes the lines away.
    if (wants_result) reducer.move(result(stretch, me), reducer.output(start(stretch, me)), length(stretch, me));
  };
  const auto collect = [&](std::size_t stretch) {
    for (int rank = 0; wants_result && rank < board.size(); ++rank) {
      if (rank == me) continue;
      board.await_post(rank, portion(stretch + 1).step);
      reducer.move(result(stretch, rank), reducer.output(start(stretch, rank)), length(stretch, rank));
    }
    board.finish(portion(stretch).step);
  };

  for (std::size_t stretch = 0; stretch <= stretches; ++stretch) {
    stream.post(portion(stretch), [&](const Portion& posted, std::byte* post) {
      for (int rank = 0; rank < board.size(); ++rank) {
        if (rank == me) continue;
        reducer.copy_in(reducer.input(start(stretch, rank)), post + rank * first.bytes, length(stretch, rank),
                        posted.holder);
      }
      if (stretch >= 1) reduce_own_slice(stretch - 1);
    });
    if (stretch >= 2) collect(stretch - 2);
  }
  collect(stretches - 1);
  board.finish(portion(stretches).step);
}

void reduce_for(Board& board, const Reduction& reduction, int root) {
  const Reducer reducer(board, reduction);
  const bool is_little = reducer.total() * (board.size() - 1) <= kMostReadAlone;
  // Between two ranks, slices move no fewer bytes. They halve the work, which counts if it is the user's or long.
  const bool is_light = reduction.operation->is_predefined() && reducer.total() <= kLargestCachedResult;
  const bool is_simple_pair = board.size() == 2 && (root != kEveryRank || is_light);
  if (is_little || is_simple_pair) return reduce_whole(board, reducer, root);
  reduce_in_slices(board, reducer, root);
}

}  // namespace

void reduce(Board& board, const Reduction& reduction, int root) { reduce_for(board, reduction, root); }

void allreduce(Board& board, const Reduction& reduction) { reduce_for(board, reduction, kEveryRank); }

// In place, the result may overwrite a part of the rank's own share, so that passes through the board too.
void reduce_scatter(Board& board, const Reduction& reduction, const Shares& shares) {
  const Reducer reducer(board, reduction);
  const int me = board.rank();
  const auto share = [&](int rank) {
    const Elements elements = shares.between(rank, rank + 1);
    return Buffer::contiguous(reducer.input(elements.first * reducer.extent()), elements.count * reducer.extent());
  };
  std::size_t longest = 0;
  for (int rank = 0; rank < board.size(); ++rank) longest = std::max(longest, share(rank).bytes);
  const bool is_in_place = reduction.input == reduction.output;

  const Stream stream(board, Flow::all_to_all, longest, board.size(), reducer.extent());
  const auto write = [&](const Portion& portion, std::byte* post) {
    for (int rank = 0; rank < board.size(); ++rank) {
      if (rank == me && !is_in_place) continue;
      reducer.copy_in(share(rank).base + portion.offset, post + rank * portion.bytes, portion.bytes_of(share(rank)),
                      portion.holder);
    }
  };
  stream.write_and_read(write, [&](const Portion& portion) {
    const auto operand = [&](int rank) -> const std::byte* {
      return rank == me && !is_in_place ? share(me).base + portion.offset : stream.lane(portion, rank, me);
    };
    reducer.fold(operand, reducer.output(portion.offset), portion.bytes_of(share(me)));
  });
}

}  // namespace tessera::mpi::coll::on_board
