// Making a collective call fail in all of its ranks or in none.
#pragma once

#include <cstdint>
#include <exception>

#include "mpi/engine/progress/task.hpp"
#include "mpi/services/collectives/call.hpp"

namespace tessera::mpi::files {

// Null if the step succeeds.
template <class Step>
std::exception_ptr failure_of(const Step& step) {
  try {
    step();
    return nullptr;
  } catch (const std::exception&) {
    return std::current_exception();
  }
}

// Fails with this rank's own failure, or else with that of the lowest rank that has one. It is also a barrier.
Task share_failure(CollectiveCall call, std::exception_ptr failure);

template <class Step>
void do_together(const Communicator& comm, const Step& step) {
  share_failure(comm, failure_of(step)).wait();
}

// Both are also barriers.
bool holds_everywhere(const Communicator& comm, bool condition);
bool is_same_everywhere(const Communicator& comm, std::int64_t value);

// Throws ErrorClass::not_same in all ranks unless they give the same value. It is also a barrier.
void require_same(const Communicator& comm, std::int64_t value, const char* what);

}  // namespace tessera::mpi::files
