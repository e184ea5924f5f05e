#include "manager/logs/retention.hpp"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <vector>

#include "core/log/log.hpp"
#include "manager/logs/job_log.hpp"
#include "manager/logs/log_files.hpp"
#include "manager/logs/log_record.hpp"

namespace tessera::manager {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::days kShortestKeeping{1};
constexpr std::chrono::days kLongestKeeping{30};
constexpr std::size_t kMostLogs = 1000;
constexpr std::uintmax_t kMostLogBytes = std::uintmax_t{1} << 30;

struct KeptLog {
  std::string id;
  fs::file_time_type::duration age;
  std::uintmax_t size;
};

std::vector<KeptLog> logs_from_the_newest() {
  std::vector<KeptLog> logs;
  const auto now = fs::file_time_type::clock::now();
  for (const std::string& id : job_log_ids()) {
    std::error_code error;
    auto time = fs::last_write_time(record_path(id), error);
    if (error) time = fs::last_write_time(log_path(id), error);
    if (error) continue;
    const std::uintmax_t size = fs::file_size(log_path(id), error);
    if (!error) logs.push_back({id, now - time, size});
  }
  std::ranges::sort(logs, {}, &KeptLog::age);
  return logs;
}

// A suspended mpiexec has no heartbeat, but keeps its lock.
bool may_be_in_use(const std::string& id) {
  try {
    return file_facts(record_path(id)).value_or(FileFacts()).is_locked.value_or(false);
  } catch (const std::system_error& error) {
    log::debug("{}", error.what());
    return true;
  }
}

}  // namespace

void remove_old_job_logs() {
  std::size_t count = 0;
  std::uintmax_t bytes = 0;
  for (const KeptLog& log : logs_from_the_newest()) {
    const bool is_beyond_limits = count >= kMostLogs || bytes + log.size > kMostLogBytes;
    if (log.age > (is_beyond_limits ? kShortestKeeping : kLongestKeeping) && !may_be_in_use(log.id)) {
      remove_job_log(log.id);
    } else {
      ++count;
      bytes += log.size;
    }
  }
}

void remove_job_log(std::string_view id) {
  std::error_code ignored;
  fs::remove(note_path(id), ignored);
  fs::remove(record_path(id), ignored);
  fs::remove(log_path(id), ignored);
}

}  // namespace tessera::manager
