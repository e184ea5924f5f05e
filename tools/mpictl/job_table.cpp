#include "tools/mpictl/job_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ctime>

#include "manager/os/clock.hpp"
#include "support/host_ranges.hpp"
#include "tools/mpictl/table.hpp"

namespace tessera::mpictl {
namespace {

using namespace manager;

std::string duration_text(std::int64_t from, std::int64_t to) {
  constexpr std::int64_t kMinute = 60;
  constexpr std::int64_t kHour = 3600;
  const std::int64_t seconds = to > 0 ? to - std::clamp<std::int64_t>(from, 0, to) : 0;
  return fmt::format("{}:{:02}:{:02}", seconds / kHour, seconds % kHour / kMinute, seconds % kMinute);
}

std::string nodes_text(const JobSummary& job) {
  std::vector<std::string> names;
  names.reserve(job.nodes.size());
  for (const NodeShare& node : job.nodes) names.push_back(node.host);
  return names.empty() ? "-" : compress_host_names(names);
}

std::string ranks_text(const JobSummary& job) { return job.size > 0 ? std::to_string(job.size) : "-"; }

}  // namespace

void print_jobs(const std::vector<JobSummary>& jobs) {
  std::vector<Row> rows{{"JOB", "USER", "FROM", "RANKS", "TIME", "NODES", "PROGRAM"}};
  for (const JobSummary& job : jobs) {
    const bool waits = job.state == JobState::waiting;
    rows.push_back({job.id, job.user, job.origin, ranks_text(job), duration_text(job.started, std::time(nullptr)),
                    waits ? "(waiting)" : nodes_text(job),
                    waits ? fmt::format("{}  (waiting for {})", job.program, job.waiting_for) : job.program});
  }
  print_table("<<<>><<", rows);
}

void print_history(const std::vector<JobSummary>& jobs) {
  std::vector<Row> rows{{"JOB", "USER", "FROM", "RANKS", "STARTED", "TIME", "NODES", "STATUS", "COMMAND"}};
  for (const JobSummary& job : jobs) {
    const bool went_well = job.has_status && job.status == 0;
    rows.push_back({job.id, job.user, job.origin, ranks_text(job), local_time_text(job.started),
                    job.ended != 0 ? duration_text(job.started, job.ended) : "?", nodes_text(job),
                    job.has_status ? std::to_string(job.status) : "?",
                    went_well ? job.command : fmt::format("{}  ({})", job.command, job.outcome)});
  }
  print_table("<<<><><><", rows);
}

}  // namespace tessera::mpictl
