#include "mpi/services/collectives/state.hpp"

#include "mpi/engine/protocol/receive.hpp"
#include "mpi/engine/protocol/send.hpp"
#include "mpi/engine/shared_memory.hpp"

namespace tessera::mpi {
namespace {

// Tags of different origin never meet.
constexpr int kPersistent = 1 << 30;
constexpr int kOnBehalfOfIntercommunicator = 1 << 29;
constexpr std::uint32_t kTagsOfEachOrigin = 1U << 29;

int tag_from(std::uint32_t& counter) { return static_cast<int>(counter++ % kTagsOfEachOrigin); }

}  // namespace

CollectiveCall::CollectiveCall(const Communicator& communicator)
    : CollectiveCall(communicator, coll::State::of(communicator).next_tag(), communicator.is_inter()) {}

CollectiveCall CollectiveCall::persistent(const Communicator& communicator) {
  return {communicator, coll::State::of(communicator).next_persistent_tag(), communicator.is_inter()};
}

namespace coll {

State::State(const Communicator& communicator) : communicator_(communicator) {
  if (!communicator.is_inter()) nodes = make_ref<NodeMap>(communicator.nodes());
  if (SharedRegion::is_available()) within_node = Medium::memory;
}

void State::open_shm() {
  if (communicator_.is_inter()) return;
  shm_buffer_ = ShmBuffer::open(communicator_, own_team(communicator_).node());
  if (nodes->node_count() == 1) whole_shm_ = shm_buffer_.get();
}

// A call that a loss has cut short leaves the ranks at different steps, so a later one would read its data.
void State::require_all_members() const {
  const Envelope pattern = communicator_.from(kAnySource, 0, Traffic::collective);
  if (const std::exception_ptr loss = protocol_state().failure_of(pattern)) std::rethrow_exception(loss);
}

int State::next_tag() { return tag_from(sequence_); }

int State::next_persistent_tag() { return kPersistent | tag_from(persistent_sequence_); }

// After a loss the ranks' tags are out of step, and one that has yet to hear of it would take this for another call's.
Ref<Request> State::send(int to, int tag, const Buffer& data, SendMode mode) {
  if (std::exception_ptr loss = protocol_state().failure_of(communicator_.from(to, tag, Traffic::collective)))
      [[unlikely]] {
    const Ref<Signal> refused = make_ref<Signal>();
    refused->complete_with(std::move(loss));
    return refused;
  }
  return start_send(communicator_.peer(to), communicator_.to(to, tag, Traffic::collective), data, mode);
}

Ref<Request> State::receive(int from, int tag, const Buffer& data) {
  return new Receive(communicator_.from(from, tag, Traffic::collective), data);
}

Team own_team(const CollectiveCall& call) {
  const Communicator& whole = call.communicator();
  const int tag = whole.is_inter() ? call.tag() | kOnBehalfOfIntercommunicator : call.tag();
  State& state = State::of(const_cast<Communicator&>(whole).local());
  ShmBuffer* const shm_buffer = call.is_blocking() && !whole.is_inter() ? state.node_shm() : nullptr;
  return {&whole,       state, whole.rank(),
          whole.size(), tag,   call.is_blocking() ? SendMode::blocking : SendMode::standard,
          shm_buffer};
}

Team other_team(const CollectiveCall& call) {
  const Communicator& whole = call.communicator();
  return {&whole, State::of(whole), whole.rank(), whole.remote_size(), call.tag()};
}

}  // namespace coll
}  // namespace tessera::mpi
