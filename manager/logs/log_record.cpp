#include "manager/logs/log_record.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "manager/logs/log_files.hpp"
#include "manager/os/system.hpp"
#include "manager/protocol/wire.hpp"
#include "support/os/environment.hpp"
#include "support/paths.hpp"

namespace tessera::manager {
namespace {

constexpr std::size_t kRecordBytes = 1024;
constexpr std::size_t kLongestRecordText = 300;

}  // namespace

std::filesystem::path job_logs_folder() {
  const std::string home = home_folder().value_or("");
  if (home.empty()) {
    throw std::runtime_error(fmt::format("{} is not set, so there is no place for the logs of detached jobs.",
                                         kOnWindows ? "USERPROFILE" : "HOME"));
  }
  return (to_path(home) / ".local/state/tessera/jobs").make_preferred();
}

std::filesystem::path log_path(std::string_view id) { return job_logs_folder() / fmt::format("{}.log", id); }

std::filesystem::path record_path(std::string_view id) { return job_logs_folder() / fmt::format("{}.state", id); }

std::filesystem::path note_path(std::string_view id) { return job_logs_folder() / fmt::format("{}.console", id); }

std::string encode_record(LogRecord record) {
  for (std::string* text : {&record.origin, &record.program, &record.write_error})
    *text = text->substr(0, kLongestRecordText);
  std::string bytes = wire::encode(record);
  bytes.resize(kRecordBytes);
  return bytes;
}

std::optional<LogRecord> read_record(std::string_view id) {
  const std::string bytes = read_file_piece(record_path(id), 0, kRecordBytes).value_or("");
  if (bytes.size() != kRecordBytes) return std::nullopt;
  try {
    return wire::decode<LogRecord>(bytes);
  } catch (const ProtocolError&) {
    return std::nullopt;
  }
}

}  // namespace tessera::manager
