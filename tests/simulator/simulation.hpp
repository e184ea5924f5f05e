// Many engines in one process, as if each rank had a core. Time is a number, and the rank that is due first runs next.
#pragma once

#include <cstdint>

#include "tests/simulator/scenario.hpp"

namespace tessera::simulator {

struct Outcome {
  std::uint64_t history;  // differs if anything has happened in another order, or at another time
  std::int64_t events;
  std::int64_t failed_operations;  // in the ranks that have survived
};

// Runs the scenario's workload to its end, or else fails the scenario.
Outcome simulate(const Scenario& scenario);

}  // namespace tessera::simulator
