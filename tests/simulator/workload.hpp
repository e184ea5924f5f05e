// What the simulated ranks do: rounds of messages and of collectives, with every byte checked. Where ranks die, an
// operation may also fail, but only if it counts on a dead rank, and never with wrong data.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "mpi/objects/communicator.hpp"
#include "tests/simulator/scenario.hpp"

namespace tessera::simulator {

// Of all ranks, with errors returned. Each number has a context of its own.
mpi::Ref<mpi::Communicator> make_communicator(int number);

class Workload {
 public:
  struct Message {
    int source;
    int dest;
    int tag;
    std::size_t bytes;
    mpi::SendMode mode;
    bool is_scattered_at_source;
    bool is_scattered_at_dest;
    std::uint64_t contents;
  };

  struct Round {
    std::uint64_t seed;
    std::vector<Message> messages;  // none in a round of collectives
  };

  explicit Workload(const Scenario& scenario);

  int rounds() const { return static_cast<int>(rounds_.size()); }
  // The current engine's part in one round. `compute` lets time go by outside MPI. Returns how many operations failed.
  int run(const mpi::Communicator& world, int round, const std::function<void()>& compute) const;

 private:
  const Scenario& scenario_;
  std::vector<Round> rounds_;
};

// One collective, which the seed picks and all ranks run alike. Returns false if its result is wrong. Throws Error.
bool run_collective(const mpi::Communicator& comm, std::uint64_t seed);

}  // namespace tessera::simulator
