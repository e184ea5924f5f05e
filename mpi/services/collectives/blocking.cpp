#include "mpi/services/collectives/blocking.hpp"

#include "mpi/services/collectives/on_board.hpp"
#include "mpi/services/collectives/state.hpp"

namespace tessera::mpi::blocking {
namespace {

using coll::Board;
using coll::State;
namespace on_board = coll::on_board;

// The board copies data twice, which a large message need not. That pays only if several ranks read the same post.
constexpr std::size_t kLargestBlockForOneReader = std::size_t{64} << 10;

// Null unless it serves all ranks.
Board* whole_board(const Communicator& communicator) { return State::of(communicator).count_blocking_call(); }

enum class Readers { one, all_others };

Board* board_to_move(const Communicator& communicator, std::size_t block_bytes, Readers readers) {
  Board* const board = whole_board(communicator);
  if (block_bytes <= kLargestBlockForOneReader) return board;
  return readers == Readers::all_others && communicator.size() > 2 ? board : nullptr;
}

Board* board_to_reduce(const Communicator& communicator, const Reduction& reduction) {
  Board* const board = whole_board(communicator);
  return board != nullptr && on_board::can_reduce(*board, *reduction.type) ? board : nullptr;
}

}  // namespace

void barrier(const Communicator& communicator) {
  if (Board* board = whole_board(communicator)) return on_board::barrier(*board);
  mpi::barrier(Turn::blocking(communicator)).wait();
}

void bcast(const Communicator& communicator, const Data& data, int root) {
  if (Board* board = board_to_move(communicator, data.bytes, Readers::all_others)) {
    return on_board::bcast(*board, data, root);
  }
  mpi::bcast(Turn::blocking(communicator), data, root).wait();
}

void gather(const Communicator& communicator, const Data& mine, const Blocks& all, int root) {
  if (Board* board = board_to_move(communicator, all.is_present() ? all[0].bytes : mine.bytes, Readers::one)) {
    return on_board::gather(*board, mine, all, root);
  }
  mpi::gather(Turn::blocking(communicator), mine, all, root).wait();
}

void scatter(const Communicator& communicator, const Blocks& all, const Data& mine, int root) {
  if (Board* board = board_to_move(communicator, all.is_present() ? all[0].bytes : mine.bytes, Readers::one)) {
    return on_board::scatter(*board, all, mine, root);
  }
  mpi::scatter(Turn::blocking(communicator), all, mine, root).wait();
}

void allgather(const Communicator& communicator, const Data& mine, const Blocks& all) {
  if (Board* board = board_to_move(communicator, all.is_present() ? all[0].bytes : 0, Readers::all_others)) {
    return on_board::allgather(*board, mine, all);
  }
  mpi::allgather(Turn::blocking(communicator), mine, all).wait();
}

void alltoall(const Communicator& communicator, const Blocks& outgoing, const Blocks& incoming) {
  if (Board* board = incoming.is_regular() ? board_to_move(communicator, incoming[0].bytes, Readers::one) : nullptr) {
    return on_board::alltoall(*board, outgoing, incoming);
  }
  mpi::alltoall(Turn::blocking(communicator), outgoing, incoming).wait();
}

void reduce(const Communicator& communicator, const Reduction& reduction, int root) {
  if (Board* board = board_to_reduce(communicator, reduction)) return on_board::reduce(*board, reduction, root);
  mpi::reduce(Turn::blocking(communicator), reduction, root).wait();
}

void allreduce(const Communicator& communicator, const Reduction& reduction) {
  if (Board* board = board_to_reduce(communicator, reduction)) return on_board::allreduce(*board, reduction);
  mpi::allreduce(Turn::blocking(communicator), reduction).wait();
}

void reduce_scatter(const Communicator& communicator, const Reduction& reduction, const Shares& shares) {
  if (Board* board = board_to_reduce(communicator, reduction))
    return on_board::reduce_scatter(*board, reduction, shares);
  mpi::reduce_scatter(communicator, reduction, shares).wait();
}

}  // namespace tessera::mpi::blocking
