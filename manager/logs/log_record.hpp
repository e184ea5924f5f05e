#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

// Beside each ID.log lies ID.state, the record. The job's mpiexec keeps it locked while it lives. Not every network
// folder passes locks on, and one may keep those of a dead machine, so mpiexec also rewrites it as a heartbeat.
namespace tessera::manager {

constexpr std::chrono::seconds kLogHeartbeat{5};

struct LogRecord {
  std::string origin;
  std::string program;
  std::int64_t started = 0;
  bool has_ended = false;
  std::int32_t status = 0;
  std::string write_error;
};

// Throws if the user has no home folder.
std::filesystem::path job_logs_folder();
std::filesystem::path log_path(std::string_view id);
std::filesystem::path record_path(std::string_view id);
// What mpictl web knows of a job that it has started.
std::filesystem::path note_path(std::string_view id);

// Always of one size, so that rewriting it takes no room on a disk that has filled up.
std::string encode_record(LogRecord record);
// Nothing if the file is missing, or holds no record.
std::optional<LogRecord> read_record(std::string_view id);

}  // namespace tessera::manager
