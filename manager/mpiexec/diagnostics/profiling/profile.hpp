// The ranks' totals, summed up for -profile and -report.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "manager/mpiexec/diagnostics/profiling/profiled_rank.hpp"

namespace tessera::manager {

// A table's text. The first column is a name, and the others are numbers.
struct Table {
  std::vector<std::string> headings;
  std::vector<std::vector<std::string>> rows;
};

// Times are in nanoseconds.
class Profile {
 public:
  struct Rank {
    const ProfiledRank* profiled;
    std::int64_t computing;  // outside MPI
    std::int64_t in_mpi;
  };

  struct Traffic {
    std::size_t from;  // among ranks()
    std::size_t to;
    std::int64_t messages;
    std::int64_t bytes;
  };

  explicit Profile(const ProfiledRanks& profiled);

  // Those that have joined the job.
  const std::vector<Rank>& ranks() const { return ranks_; }
  std::vector<Traffic> traffic() const;

  // Sentences.
  std::string overview() const;
  std::string imbalance() const;
  std::vector<std::string> unfinished_calls() const;

  Table functions() const { return time_table(profiling::RowKind::function, "function"); }
  Table communicators() const { return time_table(profiling::RowKind::communicator, "communicator"); }
  Table transports() const;

  // All of it, for a terminal.
  std::string text() const;

 private:
  Table time_table(profiling::RowKind kind, const char* heading) const;

  std::vector<Rank> ranks_;
  std::int64_t total_time_ = 0;
};

std::string time_text(std::int64_t nanoseconds);
std::string bytes_text(std::int64_t bytes);
// "rank 3", or "ranks 0-2, 5". They are in order.
std::string ranks_text(const std::vector<const ProfiledRank*>& ranks);

}  // namespace tessera::manager
