#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tessera::manager {

struct NodeShare {
  std::string host;
  std::int32_t ranks = 0;
};

enum class JobState : std::uint8_t { starting, waiting, running, ended };

// What `mpictl jobs` and `history` show of a job. It is also a message's member, so it grows only at its end.
struct JobSummary {
  std::string id;
  std::string program;
  std::int32_t size = 0;

  // Filled in by whoever lists the job, and not taken on trust from whoever starts it.
  std::string user;             // the account of its ranks
  std::string origin;           // the machine on which mpiexec runs
  std::int64_t started = 0;     // in seconds since 1970; until it runs, when it was submitted
  std::string owner;            // who started it
  std::int64_t ended = 0;       // 0 also if its manager did not live to see that
  bool is_from_origin = false;  // and not from a node that only hosted ranks

  std::string command;
  JobState state = JobState::starting;
  std::string waiting_for;
  std::vector<NodeShare> nodes;
  bool has_status = false;
  std::int32_t status = 0;
  std::string outcome;
};

// Ids are chosen by users, so an id alone names no job.
bool is_same_job(const JobSummary& one, const JobSummary& other);
// Of two summaries of one job, whether the first knows at least as much about its end.
bool supersedes(const JobSummary& one, const JobSummary& other);

// Fit for a terminal, and short enough for a request.
JobSummary abridged(JobSummary job);

}  // namespace tessera::manager
