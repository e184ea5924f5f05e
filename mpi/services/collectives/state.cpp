#include "mpi/services/collectives/state.hpp"

#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/engine/shared_memory.hpp"

namespace tessera::mpi {
namespace {

// Tags of different origin never meet.
constexpr int kLasting = 1 << 30;
constexpr int kOnBehalfOfIntercommunicator = 1 << 29;
constexpr std::uint32_t kTagsOfEachOrigin = 1U << 29;

int next_tag(std::uint32_t& counter) { return static_cast<int>(counter++ % kTagsOfEachOrigin); }

}  // namespace

Turn::Turn(const Communicator& communicator)
    : Turn(communicator, next_tag(coll::State::of(communicator).turns), communicator.is_inter()) {}

Turn Turn::lasting(const Communicator& communicator) {
  return {communicator, kLasting | next_tag(coll::State::of(communicator).lasting_turns), communicator.is_inter()};
}

namespace coll {

State::State(const Communicator& communicator) : communicator_(communicator) {
  if (!communicator.is_inter()) nodes = make_ref<NodeMap>(communicator.nodes());
  if (SharedRegion::is_available()) within_node = Medium::memory;
}

void State::open_board() {
  if (communicator_.is_inter()) return;
  board_ = Board::open(communicator_, own_team(communicator_).node());
  if (nodes->node_count() == 1) whole_board_ = board_.get();
}

Ref<Request> State::send(int to, int tag, const Buffer& data, SendMode mode) {
  return start_send(communicator_.peer(to), communicator_.to(to, tag, Traffic::collective), data, mode);
}

Ref<Request> State::receive(int from, int tag, const Buffer& data) {
  return new Receive(communicator_.from(from, tag, Traffic::collective), data);
}

Team own_team(const Turn& turn) {
  const Communicator& whole = turn.communicator();
  const int tag = whole.is_inter() ? turn.tag() | kOnBehalfOfIntercommunicator : turn.tag();
  State& state = State::of(const_cast<Communicator&>(whole).local());
  Board* const board = turn.is_blocking() && !whole.is_inter() ? state.node_board() : nullptr;
  return {&whole, state, whole.rank(), whole.size(), tag, turn.is_blocking() ? SendMode::blocking : SendMode::standard,
          board};
}

Team other_team(const Turn& turn) {
  const Communicator& whole = turn.communicator();
  return {&whole, State::of(whole), whole.rank(), whole.remote_size(), turn.tag()};
}

}  // namespace coll
}  // namespace tessera::mpi
