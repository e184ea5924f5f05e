#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "manager/mpiexec/diagnostics/deadlock/wait_table.hpp"

namespace tessera::manager::deadlock {

// Places in the list of all ranks, in rising order.
using Ranks = std::vector<std::size_t>;

// Finds the ranks that reports mention, and names them for people: by their ranks in MPI_COMM_WORLD.
class RankIndex {
 public:
  explicit RankIndex(const std::vector<RankState>& ranks);

  const RankState& operator[](std::size_t place) const { return ranks_[place]; }
  std::size_t size() const { return ranks_.size(); }

  // Nothing for a wildcard, or a process of a job that another mpiexec runs.
  std::optional<std::size_t> find(waits::Process process) const;
  Ranks members_of(const waits::Communicator& comm) const;
  Ranks world_of(std::size_t place) const;

  // "rank 3", "ranks 0-4, 7", "ranks 0, 2, ..., 126", "rank 1 of spawned job 2"
  std::string name(const Ranks& ranks) const;
  std::string name(std::size_t place) const { return name(Ranks{place}); }

 private:
  const std::vector<RankState>& ranks_;
  std::map<std::int64_t, std::size_t> first_of_job_;
};

// An empty one if the report has none with that key.
const waits::Communicator& communicator_of(const waits::Report& report, const std::string& key);

}  // namespace tessera::manager::deadlock
