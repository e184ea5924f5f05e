#pragma once

#include <cstdint>
#include <memory>

#include "mpi/objects/communicator.hpp"
#include "mpi/services/collectives/call.hpp"
#include "mpi/services/collectives/shm/buffer.hpp"
#include "mpi/services/collectives/team.hpp"

namespace tessera::mpi::coll {

// What a communicator keeps for its collectives.
class State final : public CollectiveState, public Messenger {
 public:
  static State& of(const Communicator& communicator) {
    if (!communicator.collective_state) communicator.collective_state = new State(communicator);
    return static_cast<State&>(*communicator.collective_state);
  }

  int next_tag() override;
  int next_persistent_tag() override;
  Ref<Request> send(int to, int tag, const Buffer& data, SendMode mode) override;
  Ref<Request> receive(int from, int tag, const Buffer& data) override;

  // Returns the shared-memory buffer if there is one and it serves all ranks. One of the first calls opens it.
  ShmBuffer* count_blocking_call() {
    if (protocol_state().has_losses) [[unlikely]]
      require_all_members();
    if (calls_until_shm_ > 0 && --calls_until_shm_ == 0) open_shm();
    return whole_shm_;
  }
  ShmBuffer* node_shm() const { return shm_buffer_.get(); }

 private:
  explicit State(const Communicator& communicator);

  void open_shm();
  void require_all_members() const;

  const Communicator& communicator_;
  std::uint32_t sequence_ = 0;
  std::uint32_t persistent_sequence_ = 0;
  // Opening costs about as much as a hundred small collectives, so a communicator must first show that it is in use.
  int calls_until_shm_ = 8;
  ShmBuffer* whole_shm_ = nullptr;
  std::unique_ptr<ShmBuffer> shm_buffer_;
};

// The ranks of the call's own group, and those of an intercommunicator's other group.
Team own_team(const CollectiveCall& call);
Team other_team(const CollectiveCall& call);

}  // namespace tessera::mpi::coll
