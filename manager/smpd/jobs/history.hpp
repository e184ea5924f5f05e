#pragma once

#include <cstddef>
#include <deque>
#include <filesystem>
#include <string>
#include <vector>

#include "manager/cluster/messages.hpp"

namespace tessera::manager {

bool is_visible_to(const service::Caller& caller, const JobSummary& job);

// The jobs that have started from this node or have had ranks on it. They are kept in two files of JSON lines, of which
// the older is dropped when the newer is full. A file that cannot be written costs only what a restart would have kept.
class History {
 public:
  static constexpr std::size_t kMaxFileBytes = std::size_t{2} << 20;

  // With an empty path nothing is stored.
  explicit History(const std::filesystem::path& folder);

  // So that the job is on record even if this manager does not live to see its end.
  void begin(const JobSummary& job);
  void end(JobSummary job);

  // The latest first.
  std::vector<JobSummary> list(const service::Caller& caller, std::size_t most) const;

 private:
  struct Entry {
    JobSummary job;
    std::size_t bytes = 0;
  };

  void read(const std::filesystem::path& file);
  void remember(const JobSummary& job, std::size_t bytes);
  std::size_t append(const JobSummary& job);

  std::filesystem::path newer_;
  std::filesystem::path older_;
  std::deque<Entry> entries_;
  std::size_t bytes_ = 0;
  bool may_end_mid_line_ = true;
  bool is_failing_ = false;
};

}  // namespace tessera::manager
