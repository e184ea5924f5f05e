#include "manager/smpd/jobs/history.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <cerrno>
#include <ctime>
#include <fstream>
#include <system_error>
#include <utility>

#include "manager/cluster/job_json.hpp"
#include "manager/os/system.hpp"
#include "manager/smpd/journal.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

constexpr int kHistoryVersion = 1;

std::string line_for(const JobSummary& job) {
  json::object record = json_of(job);
  record["owner"] = json_text(job.owner);
  record["from_origin"] = job.is_from_origin;
  record["version"] = kHistoryVersion;
  return json::serialize(record) + '\n';
}

// Throws if the line is damaged.
JobSummary job_in(const std::string& line) {
  const json::value record = json::parse(line);
  const auto text = [](const json::value& value) { return std::string(value.as_string()); };
  const json::value& ended = record.at("ended");
  const json::value& status = record.at("status");
  JobSummary job{.id = text(record.at("id")),
                 .program = text(record.at("program")),
                 .size = record.at("ranks").to_number<std::int32_t>(),
                 .user = text(record.at("user")),
                 .origin = text(record.at("origin")),
                 .started = record.at("started").as_int64(),
                 .owner = text(record.at("owner")),
                 .ended = ended.is_null() ? 0 : ended.as_int64(),
                 .is_from_origin = record.at("from_origin").as_bool(),
                 .command = text(record.at("command")),
                 .state = JobState::ended,
                 .has_status = !status.is_null(),
                 .status = status.is_null() ? 0 : status.to_number<std::int32_t>(),
                 .outcome = text(record.at("outcome"))};
  for (const json::value& node : record.at("nodes").as_array())
    job.nodes.push_back({text(node.at("name")), node.at("ranks").to_number<std::int32_t>()});
  return job;
}

}  // namespace

bool is_visible_to(const service::Caller& caller, const JobSummary& job) {
  const bool same_names = caller.windows == kOnWindows;
  return caller.administrator || caller.user == job.owner || (same_names && caller.user == job.user);
}

History::History(const fs::path& folder) {
  if (folder.empty()) return;
  newer_ = folder / "history.jsonl";
  older_ = folder / "history-older.jsonl";
  read(older_);
  read(newer_);
}

void History::read(const fs::path& file) {
  std::ifstream lines(file, std::ios::binary);
  for (std::string line; std::getline(lines, line);) {
    try {
      if (!line.empty()) remember(job_in(line), line.size());
    } catch (const std::exception&) {
      journal(log::Level::warning, fmt::format("{} has a damaged line, which is passed over", to_utf8(file)));
    }
  }
}

void History::begin(const JobSummary& job) {
  // A job whose ranks are mpiexec's own has outlived the manager that gave it up for lost.
  const auto lost = std::ranges::find_if(entries_, [&job](const Entry& entry) { return is_same_job(entry.job, job); });
  if (lost != entries_.end() && !lost->job.has_status) {
    bytes_ -= lost->bytes;
    entries_.erase(lost);
  }
  JobSummary record = job;
  record.state = JobState::ended;
  record.outcome = fmt::format("node {} or its smpd went down during the job.", host_name());
  append(record);
}

void History::end(JobSummary job) {
  job.state = JobState::ended;
  job.ended = std::time(nullptr);
  remember(job, append(job));
}

void History::remember(const JobSummary& job, std::size_t bytes) {
  const auto known = std::find_if(entries_.rbegin(), entries_.rend(),
                                  [&job](const Entry& entry) { return is_same_job(entry.job, job); });
  if (known != entries_.rend()) {
    if (!supersedes(job, known->job)) return;
    bytes_ -= known->bytes;
    entries_.erase(std::next(known).base());
  }
  entries_.push_back({job, bytes});
  for (bytes_ += bytes; bytes_ > kMaxFileBytes; entries_.pop_front()) bytes_ -= entries_.front().bytes;
}

std::size_t History::append(const JobSummary& job) {
  const std::string line = line_for(job);
  if (newer_.empty()) return line.size();
  std::error_code error;
  const std::uintmax_t size = fs::file_size(newer_, error);
  if (!error && size + line.size() >= kMaxFileBytes) fs::rename(newer_, older_, error);

  std::ofstream file(newer_, std::ios::binary | std::ios::app);
  file << (may_end_mid_line_ && size != 0 && !error ? "\n" : "") << line << std::flush;
  const std::error_code fault(errno, std::generic_category());
  may_end_mid_line_ = !file;
  if (std::exchange(is_failing_, !file) != !file) {
    journal(log::Level::warning,
            file ? "the history is stored again"
                 : fmt::format("jobs go on, but the history is not stored: {}: {}", to_utf8(newer_), fault.message()));
  }
  return line.size();
}

std::vector<JobSummary> History::list(const service::Caller& caller, std::size_t most) const {
  std::vector<JobSummary> jobs;
  for (auto entry = entries_.rbegin(); entry != entries_.rend() && jobs.size() < most; ++entry) {
    if (is_visible_to(caller, entry->job)) jobs.push_back(entry->job);
  }
  return jobs;
}

}  // namespace tessera::manager
