#include "manager/cluster/job_summary.hpp"

#include <algorithm>
#include <tuple>

#include "support/printable.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kMaxListedText = 1024;
constexpr std::size_t kMaxListedName = 255;
constexpr std::size_t kMaxListedNodeBytes = 8192;
constexpr std::size_t kBytesBesideNodeName = 8;

}  // namespace

bool is_same_job(const JobSummary& one, const JobSummary& other) {
  return one.id == other.id && one.origin == other.origin && one.owner == other.owner;
}

bool supersedes(const JobSummary& one, const JobSummary& other) {
  const auto knowledge = [](const JobSummary& job) {
    return std::tuple(job.has_status, job.ended != 0, job.is_from_origin);
  };
  return knowledge(one) >= knowledge(other);
}

JobSummary abridged(JobSummary job) {
  for (std::string* text : {&job.program, &job.command, &job.waiting_for, &job.outcome})
    *text = printable(text->substr(0, kMaxListedText));
  for (std::string* name : {&job.id, &job.user, &job.origin, &job.owner})
    *name = printable(name->substr(0, kMaxListedName));
  std::size_t bytes = 0;
  std::size_t kept = 0;
  for (NodeShare& node : job.nodes) {
    node.host = printable(node.host.substr(0, kMaxListedName));
    bytes += node.host.size() + kBytesBesideNodeName;
    kept += bytes <= kMaxListedNodeBytes ? 1 : 0;
  }
  job.nodes.resize(kept);
  job.state = std::min(job.state, JobState::ended);
  return job;
}

}  // namespace tessera::manager
