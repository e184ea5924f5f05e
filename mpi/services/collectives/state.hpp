#pragma once

#include <cstdint>
#include <memory>

#include "mpi/objects/communicator.hpp"
#include "mpi/services/collectives/board.hpp"
#include "mpi/services/collectives/team.hpp"
#include "mpi/services/collectives/turn.hpp"

namespace tessera::mpi::coll {

// What a communicator keeps for its collectives.
class State final : public Object, public Fabric {
 public:
  static State& of(const Communicator& communicator) {
    if (!communicator.collective_state) communicator.collective_state = new State(communicator);
    return static_cast<State&>(*communicator.collective_state);
  }

  Ref<Request> send(int to, int tag, const Buffer& data, SendMode mode) override;
  Ref<Request> receive(int from, int tag, const Buffer& data) override;

  // Returns the board if there is one and it serves all ranks. One of the first calls opens it.
  Board* count_blocking_call() {
    if (calls_until_board_ > 0 && --calls_until_board_ == 0) open_board();
    return whole_board_;
  }
  Board* node_board() const { return board_.get(); }

  std::uint32_t turns = 0;
  std::uint32_t lasting_turns = 0;

 private:
  explicit State(const Communicator& communicator);

  void open_board();

  const Communicator& communicator_;
  // Opening costs about as much as a hundred small collectives, so a communicator must first show that it is in use.
  int calls_until_board_ = 8;
  Board* whole_board_ = nullptr;
  std::unique_ptr<Board> board_;
};

// The ranks of the turn's own group, and those of an intercommunicator's other group.
Team own_team(const Turn& turn);
Team other_team(const Turn& turn);

}  // namespace tessera::mpi::coll
