// What the ranks say of their long waits, and whether that proves a deadlock.
//
// It does when every living rank waits and cannot progress by itself, each job has received as many frames as were
// sent to it, and all ranks then confirm that nothing has happened since their reports. Then, when the last report
// came, all were waiting with no frame in flight, and only a running rank could change that.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "manager/mpiexec/world.hpp"
#include "protocol/wait_report.hpp"

namespace tessera::manager::deadlock {

struct RankState {
  std::int32_t process = 0;
  std::int32_t world = 0;
  std::int32_t rank = 0;
  std::int32_t world_size = 0;
  bool has_ended = false;
  waits::Report report;  // without threads unless it is in a long wait

  bool is_waiting() const { return !has_ended && !report.threads.empty(); }
};

class WaitTable {
 public:
  explicit WaitTable(const std::deque<World>& worlds) : worlds_(worlds) {}

  // Returns true if the line completes a report.
  bool read(std::int32_t process, const pmi::Message& line);

  // Of all ranks that have started, by process number.
  std::vector<RankState> states() const;
  // A quick test that spares most calls of states().
  bool might_all_wait(std::size_t running_ranks) const { return running_ranks > 0 && waiting_ >= running_ranks; }

 private:
  struct Entry {
    waits::Report draft;
    waits::Report report;
    std::chrono::steady_clock::time_point came;
  };

  const std::deque<World>& worlds_;
  std::map<std::int32_t, Entry> entries_;
  std::size_t waiting_ = 0;
};

// Whether only the confirmations are missing.
bool look_deadlocked(const std::vector<RankState>& ranks);

}  // namespace tessera::manager::deadlock
