#include "manager/logs/job_log.hpp"

#include <fmt/format.h>

#include <ctime>
#include <stdexcept>

#include "manager/logs/log_files.hpp"
#include "manager/logs/log_record.hpp"
#include "support/os/host_name.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kIdDigits = 8;
// Both allow for clocks that differ. NFS version 3 keeps a dead machine's lock until that machine is back.
constexpr std::int64_t kLongestSilenceSeconds = 60;
constexpr std::int64_t kLongestLockedSilenceSeconds = 600;

bool is_job_id(std::string_view text) {
  return text.size() == kIdDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

bool shows_life(const FileFacts& record, const std::string& origin) {
  if (record.is_locked && origin == host_name()) return *record.is_locked;
  const std::int64_t silence = std::time(nullptr) - record.modified;
  return silence < (record.is_locked.value_or(false) ? kLongestLockedSilenceSeconds : kLongestSilenceSeconds);
}

}  // namespace

// In this order, since mpiexec writes its output, then its status, and then lets go of the lock.
std::optional<JobLog> find_job_log(std::string_view id) {
  if (!is_job_id(id)) return std::nullopt;
  const std::optional<FileFacts> signs = file_facts(record_path(id));
  const LogRecord record = read_record(id).value_or(LogRecord());
  const std::optional<FileFacts> output = file_facts(log_path(id));
  if (!output) return std::nullopt;

  JobLog log{.id = std::string(id),
             .origin = record.origin,
             .program = record.program,
             .started = record.started,
             .write_error = record.write_error,
             .size = output->size};
  if (record.has_ended) {
    log.state = JobLog::State::ended;
    log.status = record.status;
  } else if (!signs || !shows_life(*signs, record.origin)) {
    log.state = JobLog::State::lost;
  }
  return log;
}

std::string read_job_log(const JobLog& log, std::uint64_t offset, std::size_t most) {
  if (offset >= log.size) return "";
  std::optional<std::string> bytes =
      read_file_piece(log_path(log.id), offset, std::min<std::uint64_t>(most, log.size - offset));
  if (!bytes) throw std::runtime_error(fmt::format("the log of job {} has been removed.", log.id));
  return std::move(*bytes);
}

std::vector<std::string> job_log_ids() {
  std::vector<std::string> ids;
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(job_logs_folder(), no_folder)) {
    const std::string id = to_utf8(entry.path().stem());
    if (entry.path().extension() == ".log" && is_job_id(id)) ids.push_back(id);
  }
  return ids;
}

}  // namespace tessera::manager
