// Says in words what the ranks are waiting for. Each function gives lines, without newlines.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "manager/mpiexec/diagnostics/deadlock/rank_index.hpp"

namespace tessera::manager::deadlock {

// Either part is empty if it is not known.
struct SourcePlace {
  std::string function;
  std::string line;  // "ring.c:12"
};

using SourcePlaces = std::map<waits::CodeAddress, SourcePlace>;

using Lines = std::vector<std::string>;

// A line for each state, with all the ranks that are in it. With `is_live`, also for how long and what may end it.
Lines describe_states(const RankIndex& rank_index, const SourcePlaces& places, bool is_live);

// Ranks that each wait for the next. It means something only in a deadlock.
Lines describe_cycle(const RankIndex& rank_index);

// Messages that would have matched but for one thing.
Lines describe_near_misses(const RankIndex& rank_index);

// For the three above.
std::string name_of(const waits::Communicator& comm);
bool is_collective(const waits::Thread& thread);

}  // namespace tessera::manager::deadlock
